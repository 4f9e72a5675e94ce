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
                  tags:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: The table has these tags. A value may hold *.
                    maxProperties: 40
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
                  subnetTags:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: A subnet with these tags uses the table. A value may hold *.
                    maxProperties: 40
                    type: object
                type: object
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
                    peerVpcIds:
                      items:
                        maxLength: 40
                        pattern: ^\s*(?i:vpc-[0-9a-f]{8,17})\s*$
                        type: string
                      maxItems: 200
                      minItems: 1
                      type: array
                      description: The peer's VPCs.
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
                    allowTakeOwnership:
                      description: Whether these peerings may set takeOwnership.
                      type: boolean
                  type: object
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
                        tags:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          description: The table has these tags. A value may hold *.
                          maxProperties: 40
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
                        subnetTags:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          description: A subnet with these tags uses the table. A value may hold *.
                          maxProperties: 40
                          type: object
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - service
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 3
                type: array
              deletionPolicy:
                enum:
                - Delete
                - Orphan
                type: string
                description: With Orphan the endpoints outlive the network.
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
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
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
                - Ready
                - Ended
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
              warnings:
                description: What works, but deserves a look.
                items:
                  type: string
                type: array
              observedGeneration:
                description: The generation that this status is of.
                type: integer
            type: object
