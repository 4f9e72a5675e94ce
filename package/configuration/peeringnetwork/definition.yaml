# Written by `python -m function.api.schema package`, from the models in function/api.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: peeringnetworks.peering.fn.crossplane.io
spec:
  group: peering.fn.crossplane.io
  names:
    kind: PeeringNetwork
    plural: peeringnetworks
  scope: Cluster
  enforcedCompositionRef:
    name: peeringnetworks.peering.fn.crossplane.io
  versions:
  - name: v1alpha1
    served: true
    referenceable: true
    additionalPrinterColumns:
    - name: PHASE
      type: string
      jsonPath: .status.phase
    - name: VPC
      type: string
      jsonPath: .spec.vpcId
    - name: REGION
      type: string
      jsonPath: .spec.region
    schema:
      openAPIV3Schema:
        type: object
        description: 'A shared VPC: who may peer it, and the one writer of its route tables.'
        required:
        - spec
        properties:
          spec:
            description: 'A shared VPC: who may peer it, and the one writer of its route tables.'
            properties:
              vpcId:
                description: The shared VPC.
                maxLength: 40
                pattern: ^\s*(?i:vpc-[0-9a-f]{8,17})\s*$
                type: string
              region:
                description: Its region.
                maxLength: 40
                pattern: ^\s*(?i:[a-z]{2,4}(-[a-z]+){1,2}-[0-9]{1,2})\s*$
                type: string
              accountId:
                maxLength: 20
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a 12-digit account ID; quote it, to keep a leading zero
                  rule: 'type(self) == int ? self >= 100000000000 && self <= 999999999999 : self.matches(''^
                    *[0-9]{4}[- ]?[0-9]{4}[- ]?[0-9]{4} *$'')'
                description: 'Its account. Default: the function''s own.'
              ackNamespace:
                description: Where the network's ACK objects go. ACK must map it to the account.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                type: string
              routeTableSelector:
                description: 'The tables that tenants'' routes may enter. Default: all.'
                properties:
                  ids:
                    items:
                      maxLength: 40
                      pattern: ^\s*(?i:rtb-[0-9a-f]{8,17})\s*$
                      type: string
                    maxItems: 200
                    minItems: 1
                    type: array
                    description: The table is one of these.
                    nullable: true
                  tags:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: The table has these tags. A value may hold *.
                    maxProperties: 40
                    nullable: true
                    type: object
                  subnetIds:
                    items:
                      maxLength: 40
                      pattern: ^\s*(?i:subnet-[0-9a-f]{8,17})\s*$
                      type: string
                    maxItems: 200
                    minItems: 1
                    type: array
                    description: One of these subnets uses the table. A subnet with no association uses
                      the main table.
                    nullable: true
                  subnetTags:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: A subnet with these tags uses the table. A value may hold *.
                    maxProperties: 40
                    nullable: true
                    type: object
                type: object
                x-kubernetes-validations:
                - message: ids is empty, which would mean no limit at all; give it a value, or leave it
                    out if you mean that
                  rule: has(self.ids) || !dyn(self).exists(key, key == 'ids')
                - message: tags is empty, which would mean no limit at all; give it a value, or leave
                    it out if you mean that
                  rule: (has(self.tags) || !dyn(self).exists(key, key == 'tags')) && (!has(self.tags)
                    || (has(self.ids) && size(self.ids) > 0) || (has(self.tags) && size(self.tags) > 0)
                    || (has(self.subnetIds) && size(self.subnetIds) > 0) || (has(self.subnetTags) && size(self.subnetTags)
                    > 0))
                - message: subnetIds is empty, which would mean no limit at all; give it a value, or leave
                    it out if you mean that
                  rule: has(self.subnetIds) || !dyn(self).exists(key, key == 'subnetIds')
                - message: subnetTags is empty, which would mean no limit at all; give it a value, or
                    leave it out if you mean that
                  rule: (has(self.subnetTags) || !dyn(self).exists(key, key == 'subnetTags')) && (!has(self.subnetTags)
                    || (has(self.ids) && size(self.ids) > 0) || (has(self.tags) && size(self.tags) > 0)
                    || (has(self.subnetIds) && size(self.subnetIds) > 0) || (has(self.subnetTags) && size(self.subnetTags)
                    > 0))
                nullable: true
                x-kubernetes-preserve-unknown-fields: true
              allow:
                description: Who may peer this VPC. With no rule, nobody may.
                items:
                  description: Who may peer the VPC, in either role. A list that is left out allows any.
                  properties:
                    namespaces:
                      items:
                        maxLength: 63
                        pattern: ^\s*(?i:[-a-z0-9*]+)\s*$
                        type: string
                      maxItems: 200
                      minItems: 1
                      type: array
                      description: Namespaces. A name may hold *.
                      nullable: true
                    peerOwnerIds:
                      items:
                        maxLength: 20
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a 12-digit account ID; quote it, to keep a leading zero
                          rule: 'type(self) == int ? self >= 100000000000 && self <= 999999999999 : self.matches(''^
                            *[0-9]{4}[- ]?[0-9]{4}[- ]?[0-9]{4} *$'')'
                      maxItems: 50
                      minItems: 1
                      type: array
                      description: The peer's accounts.
                      nullable: true
                    peerVpcIds:
                      items:
                        maxLength: 40
                        pattern: ^\s*(?i:vpc-[0-9a-f]{8,17})\s*$
                        type: string
                      maxItems: 200
                      minItems: 1
                      type: array
                      description: The peer's VPCs.
                      nullable: true
                    cidrs:
                      items:
                        maxLength: 49
                        type: string
                        x-kubernetes-validations:
                        - message: must be a CIDR with no host bits, such as 10.16.0.0/16
                          messageExpression: 'isCIDR(self.trim()) ? ''has host bits set; did you mean
                            %s?''.format([string(cidr(self.trim()).masked())]) : ''must be a CIDR, such
                            as 10.16.0.0/16'''
                          rule: isCIDR(self.trim()) && cidr(self.trim()) == cidr(self.trim()).masked()
                      maxItems: 50
                      minItems: 1
                      type: array
                      description: 'Routes must lie inside these. Default: private ranges, 100.64.0.0/10
                        and the peer''s IPv6.'
                      nullable: true
                    allowTakeOwnership:
                      description: Whether these peerings may set takeOwnership.
                      type: boolean
                    maxPeerings:
                      maximum: 1000
                      minimum: 0
                      type: integer
                      description: How many peerings of the VPC each namespace may have.
                    maxRoutes:
                      maximum: 1000
                      minimum: 0
                      type: integer
                      description: How many routes each namespace may have in any one shared table.
                  type: object
                  x-kubernetes-validations:
                  - message: namespaces is empty, which would mean no limit at all; give it a value, or
                      leave it out if you mean that
                    rule: has(self.namespaces) || !dyn(self).exists(key, key == 'namespaces')
                  - message: peerOwnerIds is empty, which would mean no limit at all; give it a value,
                      or leave it out if you mean that
                    rule: has(self.peerOwnerIds) || !dyn(self).exists(key, key == 'peerOwnerIds')
                  - message: peerVpcIds is empty, which would mean no limit at all; give it a value, or
                      leave it out if you mean that
                    rule: has(self.peerVpcIds) || !dyn(self).exists(key, key == 'peerVpcIds')
                  - message: cidrs is empty, which would mean no limit at all; give it a value, or leave
                      it out if you mean that
                    rule: has(self.cidrs) || !dyn(self).exists(key, key == 'cidrs')
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 100
                type: array
              reservedCIDRs:
                description: Ranges that are never routed to a peer.
                items:
                  maxLength: 49
                  type: string
                  x-kubernetes-validations:
                  - message: must be a CIDR with no host bits, such as 10.16.0.0/16
                    messageExpression: 'isCIDR(self.trim()) ? ''has host bits set; did you mean %s?''.format([string(cidr(self.trim()).masked())])
                      : ''must be a CIDR, such as 10.16.0.0/16'''
                    rule: isCIDR(self.trim()) && cidr(self.trim()) == cidr(self.trim()).masked()
                maxItems: 100
                type: array
              allowShadowing:
                description: Whether one namespace's route may be narrower than another's.
                type: boolean
              allowConnectionSharing:
                description: Whether a peering may use another namespace's connection.
                type: boolean
              skipPrefixListTables:
                description: Whether to leave unwritten each table that routes a customer's prefix list,
                  which ACK can delete in a write.
                type: boolean
              gatewayEndpoints:
                description: Gateway endpoints on the shared tables, one per service.
                items:
                  properties:
                    service:
                      description: s3, dynamodb, s3express, or a full service name.
                      maxLength: 80
                      pattern: ^\s*(?i:([a-z]+(\.[a-z0-9-]+){2,4}\.)?(s3|dynamodb|s3express))\s*$
                      type: string
                    policy:
                      description: 'The endpoint''s policy, as a mapping or JSON. Default: allow all.'
                      x-kubernetes-preserve-unknown-fields: true
                    routeTableSelector:
                      description: 'Which of the network''s tables get it. Default: all.'
                      properties:
                        ids:
                          items:
                            maxLength: 40
                            pattern: ^\s*(?i:rtb-[0-9a-f]{8,17})\s*$
                            type: string
                          maxItems: 200
                          minItems: 1
                          type: array
                          description: The table is one of these.
                          nullable: true
                        tags:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          description: The table has these tags. A value may hold *.
                          maxProperties: 40
                          nullable: true
                          type: object
                        subnetIds:
                          items:
                            maxLength: 40
                            pattern: ^\s*(?i:subnet-[0-9a-f]{8,17})\s*$
                            type: string
                          maxItems: 200
                          minItems: 1
                          type: array
                          description: One of these subnets uses the table. A subnet with no association
                            uses the main table.
                          nullable: true
                        subnetTags:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          description: A subnet with these tags uses the table. A value may hold *.
                          maxProperties: 40
                          nullable: true
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: ids is empty, which would mean no limit at all; give it a value, or leave
                          it out if you mean that
                        rule: has(self.ids) || !dyn(self).exists(key, key == 'ids')
                      - message: tags is empty, which would mean no limit at all; give it a value, or
                          leave it out if you mean that
                        rule: (has(self.tags) || !dyn(self).exists(key, key == 'tags')) && (!has(self.tags)
                          || (has(self.ids) && size(self.ids) > 0) || (has(self.tags) && size(self.tags)
                          > 0) || (has(self.subnetIds) && size(self.subnetIds) > 0) || (has(self.subnetTags)
                          && size(self.subnetTags) > 0))
                      - message: subnetIds is empty, which would mean no limit at all; give it a value,
                          or leave it out if you mean that
                        rule: has(self.subnetIds) || !dyn(self).exists(key, key == 'subnetIds')
                      - message: subnetTags is empty, which would mean no limit at all; give it a value,
                          or leave it out if you mean that
                        rule: (has(self.subnetTags) || !dyn(self).exists(key, key == 'subnetTags')) &&
                          (!has(self.subnetTags) || (has(self.ids) && size(self.ids) > 0) || (has(self.tags)
                          && size(self.tags) > 0) || (has(self.subnetIds) && size(self.subnetIds) > 0)
                          || (has(self.subnetTags) && size(self.subnetTags) > 0))
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - service
                  type: object
                  x-kubernetes-validations:
                  - message: routeTableSelector is empty, which would mean no limit at all; give it a
                      value, or leave it out if you mean that
                    rule: has(self.routeTableSelector) || !dyn(self).exists(key, key == 'routeTableSelector')
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 3
                type: array
              deletionPolicy:
                enum:
                - Delete
                - Orphan
                type: string
                description: With Orphan the endpoints outlive the network.
              deletionProtection:
                description: The API server refuses to delete the network. If its ackNamespace is deleted,
                  its endpoints and its tenants' routes stay.
                type: boolean
              quotas:
                description: 'Raised AWS quotas. Default: the settings''.'
                properties:
                  peeringsPerVpc:
                    description: Active connections of a VPC.
                    maximum: 1000
                    minimum: 1
                    type: integer
                  pendingRequests:
                    description: Requests not yet accepted.
                    maximum: 1000
                    minimum: 1
                    type: integer
                  tablesPerVpc:
                    description: Route tables of a VPC.
                    maximum: 1000
                    minimum: 1
                    type: integer
                  routesPerTable:
                    description: Static routes of a table, for IPv4 and for IPv6.
                    maximum: 1000
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - vpcId
            - region
            - ackNamespace
            type: object
            x-kubernetes-validations:
            - message: routeTableSelector is empty, which would mean no limit at all; give it a value,
                or leave it out if you mean that
              rule: has(self.routeTableSelector) || !dyn(self).exists(key, key == 'routeTableSelector')
            - rule: has(self.vpcId) == has(oldSelf.vpcId) && (!has(self.vpcId) || self.vpcId == oldSelf.vpcId)
              message: vpcId is immutable; make a new object instead
            - rule: has(self.region) == has(oldSelf.region) && (!has(self.region) || self.region == oldSelf.region)
              message: region is immutable; make a new object instead
            - rule: has(self.accountId) == has(oldSelf.accountId) && (!has(self.accountId) || string(self.accountId)
                == string(oldSelf.accountId))
              message: accountId is immutable; make a new object instead
            - rule: has(self.ackNamespace) == has(oldSelf.ackNamespace) && (!has(self.ackNamespace) ||
                self.ackNamespace == oldSelf.ackNamespace)
              message: ackNamespace is immutable; make a new object instead
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: The peerings and tables of a shared VPC.
            properties:
              phase:
                enum:
                - WaitingForInputs
                - Refused
                - Requesting
                - PendingAcceptance
                - AcceptTimedOut
                - Routing
                - Blocked
                - Ready
                - Ended
                - Moved
                type: string
                description: Ready, Routing, WaitingForInputs or Refused.
              message:
                description: What happens next.
                type: string
              peerings:
                description: The peerings, admitted or refused.
                items:
                  properties:
                    namespace:
                      description: The peering's namespace.
                      type: string
                    name:
                      description: The peering's name.
                      type: string
                    peeringId:
                      type: string
                      description: The connection's ID.
                    admitted:
                      description: Whether the peering is admitted.
                      type: boolean
                    keepsRoutes:
                      type: boolean
                      description: Whether its routes stay if it is deleted and its connection stays.
                    reason:
                      type: string
                      description: Why it is refused, or its routes are held up.
                    message:
                      type: string
                      description: The same, in words.
                  required:
                  - namespace
                  - name
                  - admitted
                  type: object
                type: array
              routeTables:
                description: The tables on offer.
                items:
                  properties:
                    id:
                      type: string
                      description: The table's ID.
                    name:
                      type: string
                      description: An owned table's name, or another's Name tag.
                    routed:
                      description: Whether AWS shows every wanted route in it, active.
                      type: boolean
                    awsManagedPrefixLists:
                      items:
                        type: string
                      type: array
                      description: The AWS-owned prefix lists that gateway endpoints route in it.
                    skipped:
                      type: string
                      description: Why the function does not write this table.
                    message:
                      type: string
                      description: What the table waits for.
                  required:
                  - routed
                  type: object
                type: array
              quotas:
                description: The use of AWS's quotas.
                items:
                  properties:
                    name:
                      description: The quota, as in spec.quotas.
                      type: string
                    used:
                      description: How much is used. For routes, in the fullest table.
                      type: integer
                    limit:
                      description: The limit.
                      type: integer
                  required:
                  - name
                  - used
                  - limit
                  type: object
                type: array
              namespaces:
                description: What each namespace uses.
                items:
                  properties:
                    name:
                      description: The namespace.
                      type: string
                    peerings:
                      description: Its peerings that have not ended.
                      type: integer
                    routes:
                      description: Its routes, in the shared table that has the most of them.
                      type: integer
                    tables:
                      description: The tables that its peerings own.
                      type: integer
                  required:
                  - name
                  - peerings
                  - routes
                  - tables
                  type: object
                type: array
              ownerlessConnections:
                description: Live connections that a peering made, and that have outlived it.
                items:
                  properties:
                    peeringId:
                      description: The connection's ID.
                      type: string
                    madeBy:
                      description: The peering that its ownership tag names.
                      type: string
                    since:
                      description: When it was first seen so, in seconds since the epoch.
                      type: integer
                  required:
                  - peeringId
                  - madeBy
                  - since
                  type: object
                type: array
              warnings:
                description: What works, but deserves a look.
                items:
                  type: string
                type: array
              retained:
                type: boolean
                description: True while deletionProtection has its objects leave AWS as it is.
              observedGeneration:
                description: The generation that this status is of.
                type: integer
            type: object
