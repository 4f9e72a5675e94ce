# Written by `python -m function.api.schema package`, from the models in function/api.
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: xvpcpeerings.peering.fn.crossplane.io
spec:
  group: peering.fn.crossplane.io
  names:
    kind: XVpcPeering
    plural: xvpcpeerings
  claimNames:
    kind: VpcPeeringClaim
    plural: vpcpeeringclaims
  enforcedCompositionRef:
    name: xvpcpeerings.peering.fn.crossplane.io
  versions:
  - name: v1alpha1
    served: true
    referenceable: true
    additionalPrinterColumns:
    - name: PHASE
      type: string
      jsonPath: .status.phase
    - name: PEERING-ID
      type: string
      jsonPath: .status.peeringId
    - name: PEER
      type: string
      jsonPath: .status.peerVpcId
    - name: CIDR
      type: string
      jsonPath: .status.peerCIDRs[0]
    - name: REACHABLE
      type: string
      jsonPath: .status.conditions[?(@.type=='Reachable')].status
    schema:
      openAPIV3Schema:
        type: object
        description: One VPC's side of a peering connection. Source is that VPC, and peer the other.
        required:
        - spec
        properties:
          spec:
            description: One VPC's side of a peering connection. Source is that VPC, and peer the other.
            properties:
              sourceVpcId:
                maxLength: 40
                pattern: ^\s*(?i:vpc-[0-9a-f]{8,17})\s*$
                type: string
                description: 'This VPC. Default: the settings''.'
              sourceVpcRef:
                properties:
                  name:
                    description: The name of an ACK VPC in this namespace.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                description: An ACK VPC, in place of sourceVpcId.
                x-kubernetes-preserve-unknown-fields: true
              sourceVpcSelector:
                description: 'In place of sourceVpcId: the one VPC of the region with these tags.'
                properties:
                  tags:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: The VPC has all these tags. A value may hold *.
                    maxProperties: 40
                    nullable: true
                    type: object
                required:
                - tags
                type: object
                x-kubernetes-validations:
                - message: tags is empty, which would mean no limit at all; give it a value, or leave
                    it out if you mean that
                  rule: (has(self.tags) || !dyn(self).exists(key, key == 'tags')) && (!has(self.tags)
                    || (has(self.tags) && size(self.tags) > 0))
                x-kubernetes-preserve-unknown-fields: true
              region:
                maxLength: 40
                pattern: ^\s*(?i:[a-z]{2,4}(-[a-z]+){1,2}-[0-9]{1,2})\s*$
                type: string
                description: 'The source''s region. Default: its network''s, else the settings''.'
              peerVpcId:
                maxLength: 40
                pattern: ^\s*(?i:vpc-[0-9a-f]{8,17})\s*$
                type: string
                description: The other VPC.
              peerVpcRef:
                properties:
                  name:
                    description: The name of an ACK VPC in this namespace.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                description: An ACK VPC, in place of peerVpcId.
                x-kubernetes-preserve-unknown-fields: true
              peerVpcSelector:
                description: 'In place of peerVpcId: the one VPC of the peer''s account and region with
                  these tags.'
                properties:
                  tags:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: The VPC has all these tags. A value may hold *.
                    maxProperties: 40
                    nullable: true
                    type: object
                required:
                - tags
                type: object
                x-kubernetes-validations:
                - message: tags is empty, which would mean no limit at all; give it a value, or leave
                    it out if you mean that
                  rule: (has(self.tags) || !dyn(self).exists(key, key == 'tags')) && (!has(self.tags)
                    || (has(self.tags) && size(self.tags) > 0))
                x-kubernetes-preserve-unknown-fields: true
              peerOwnerId:
                maxLength: 20
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a 12-digit account ID; quote it, to keep a leading zero
                  rule: 'type(self) == int ? self >= 100000000000 && self <= 999999999999 : self.matches(''^
                    *[0-9]{4}[- ]?[0-9]{4}[- ]?[0-9]{4} *$'')'
                description: 'The peer''s account. Default: the source''s.'
              peerRegion:
                maxLength: 40
                pattern: ^\s*(?i:[a-z]{2,4}(-[a-z]+){1,2}-[0-9]{1,2})\s*$
                type: string
                description: 'The peer''s region. Default: region.'
              peerCIDR:
                maxLength: 49
                type: string
                x-kubernetes-validations:
                - message: must be a CIDR with no host bits, such as 10.16.0.0/16
                  messageExpression: 'isCIDR(self.trim()) ? ''has host bits set; did you mean %s?''.format([string(cidr(self.trim()).masked())])
                    : ''must be a CIDR, such as 10.16.0.0/16'''
                  rule: isCIDR(self.trim()) && cidr(self.trim()) == cidr(self.trim()).masked()
                description: 'A range to route, inside one of the peer''s. Default: all of the peer''s.'
              peerCIDRs:
                description: More ranges to route, IPv4 or IPv6.
                items:
                  maxLength: 49
                  type: string
                  x-kubernetes-validations:
                  - message: must be a CIDR with no host bits, such as 10.16.0.0/16
                    messageExpression: 'isCIDR(self.trim()) ? ''has host bits set; did you mean %s?''.format([string(cidr(self.trim()).masked())])
                      : ''must be a CIDR, such as 10.16.0.0/16'''
                    rule: isCIDR(self.trim()) && cidr(self.trim()) == cidr(self.trim()).masked()
                maxItems: 50
                type: array
              allowDNSResolution:
                description: Whether each VPC resolves the other's names to private addresses.
                type: boolean
              role:
                enum:
                - Requester
                - Accepter
                type: string
                description: An Accepter finds the peer's request, and accepts it.
                default: Requester
              existingPeeringId:
                maxLength: 40
                pattern: ^\s*(?i:pcx-[0-9a-f]{8,17})\s*$
                type: string
                description: Use this connection, and never delete it. Only an Accepter changes it, if
                  it is still to be accepted.
              takeOwnership:
                description: Manage the existing connection and its routes as if this peering had made
                  them. A rule of the VPC's network must allow it.
                type: boolean
              acceptTimeout:
                x-kubernetes-int-or-string: true
                description: 'When to warn that the peer has not accepted. Default: the settings''.'
              manageRoutes:
                description: False adds no route to the peer, and takes back those that it added.
                type: boolean
              deletionPolicy:
                enum:
                - Delete
                - Orphan
                type: string
                description: With Orphan the connection, tables, endpoints and routes outlive the peering.
              deletionProtection:
                description: The API server refuses to delete the peering. If its namespace is deleted,
                  its connection, tables, endpoints and routes stay.
                type: boolean
              movedTo:
                properties:
                  name:
                    description: The other peering's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                    type: string
                    description: 'Its namespace. Default: this one''s.'
                  kind:
                    maxLength: 63
                    pattern: ^[A-Z][A-Za-z0-9]*$
                    type: string
                    description: 'Its kind. Default: this one''s.'
                required:
                - name
                type: object
                description: Hand the connection, tables, endpoints and routes to this peering, whose
                  movedFrom must agree.
                x-kubernetes-preserve-unknown-fields: true
              movedFrom:
                properties:
                  name:
                    description: The other peering's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                    type: string
                    description: 'Its namespace. Default: this one''s.'
                  kind:
                    maxLength: 63
                    pattern: ^[A-Z][A-Za-z0-9]*$
                    type: string
                    description: 'Its kind. Default: this one''s.'
                required:
                - name
                type: object
                description: Take over from this peering. With no such peering it does nothing.
                x-kubernetes-preserve-unknown-fields: true
              tags:
                additionalProperties:
                  x-kubernetes-int-or-string: true
                description: Tags for all that this peering creates.
                maxProperties: 40
                type: object
              routeTableSelector:
                description: 'Existing tables to route. Default: all, unless routeTables is given.'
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
              routeTables:
                items:
                  properties:
                    name:
                      description: The table's ACK object is named <peering>-<name>.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      type: string
                    routes:
                      description: The table's routes, besides those to the peer.
                      items:
                        properties:
                          destination:
                            description: A CIDR, or a customer's prefix list.
                            maxLength: 49
                            type: string
                          target:
                            maxLength: 40
                            pattern: ^\s*(?i:(cagw|eigw|eni|i|igw|lgw|nat|pcx|tgw|vgw|vpce)-[0-9a-f]{8,17})\s*$
                            type: string
                            description: An ID. Its prefix gives its kind.
                          targetRef:
                            properties:
                              kind:
                                description: The ACK kind.
                                enum:
                                - EgressOnlyInternetGateway
                                - InternetGateway
                                - Instance
                                - NATGateway
                                - TransitGateway
                                - VPCEndpoint
                                - VPCPeeringConnection
                                type: string
                              name:
                                description: The object's name, in this namespace.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                            description: An ACK object, in place of target.
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - destination
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      maxItems: 200
                      type: array
                    tags:
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                      description: Tags, on top of the peering's.
                      maxProperties: 40
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 50
                type: array
                description: Tables that this peering creates and owns.
                nullable: true
              gatewayEndpoints:
                description: Gateway endpoints, one per service.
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
                    routeTables:
                      items:
                        maxLength: 63
                        pattern: ^\s*(?i:rtb-[0-9a-f]{8,17}|[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)\s*$
                        type: string
                      maxItems: 200
                      minItems: 1
                      type: array
                      description: 'Owned tables by name, selected ones by ID. Default: all of this peering''s.'
                      nullable: true
                  required:
                  - service
                  type: object
                  x-kubernetes-validations:
                  - message: routeTables is empty, which would mean no limit at all; give it a value,
                      or leave it out if you mean that
                    rule: has(self.routeTables) || !dyn(self).exists(key, key == 'routeTables')
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 3
                type: array
              peerSide:
                properties:
                  routeTableSelector:
                    description: 'The peer VPC''s tables to route. Default: all.'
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
                    - message: tags is empty, which would mean no limit at all; give it a value, or leave
                        it out if you mean that
                      rule: (has(self.tags) || !dyn(self).exists(key, key == 'tags')) && (!has(self.tags)
                        || (has(self.ids) && size(self.ids) > 0) || (has(self.tags) && size(self.tags)
                        > 0) || (has(self.subnetIds) && size(self.subnetIds) > 0) || (has(self.subnetTags)
                        && size(self.subnetTags) > 0))
                    - message: subnetIds is empty, which would mean no limit at all; give it a value,
                        or leave it out if you mean that
                      rule: has(self.subnetIds) || !dyn(self).exists(key, key == 'subnetIds')
                    - message: subnetTags is empty, which would mean no limit at all; give it a value,
                        or leave it out if you mean that
                      rule: (has(self.subnetTags) || !dyn(self).exists(key, key == 'subnetTags')) && (!has(self.subnetTags)
                        || (has(self.ids) && size(self.ids) > 0) || (has(self.tags) && size(self.tags)
                        > 0) || (has(self.subnetIds) && size(self.subnetIds) > 0) || (has(self.subnetTags)
                        && size(self.subnetTags) > 0))
                    nullable: true
                    x-kubernetes-preserve-unknown-fields: true
                  cidrs:
                    description: 'The source''s ranges to route back. Default: all.'
                    items:
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be a CIDR with no host bits, such as 10.16.0.0/16
                        messageExpression: 'isCIDR(self.trim()) ? ''has host bits set; did you mean %s?''.format([string(cidr(self.trim()).masked())])
                          : ''must be a CIDR, such as 10.16.0.0/16'''
                        rule: isCIDR(self.trim()) && cidr(self.trim()) == cidr(self.trim()).masked()
                    maxItems: 50
                    type: array
                type: object
                x-kubernetes-validations:
                - message: routeTableSelector is empty, which would mean no limit at all; give it a value,
                    or leave it out if you mean that
                  rule: has(self.routeTableSelector) || !dyn(self).exists(key, key == 'routeTableSelector')
                description: 'Within one account: accept and route the far side too.'
                x-kubernetes-preserve-unknown-fields: true
              flows:
                description: Traffic that must get through for it to be Ready.
                items:
                  description: Traffic that must get through. It is judged at each poll, and changes nothing
                    in AWS.
                  properties:
                    name:
                      description: How the status names it.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      type: string
                    to:
                      description: A name, address, range, subnet, interface or security group of the
                        peer.
                      maxLength: 260
                      minLength: 1
                      type: string
                    port:
                      ge: 1
                      le: 65535
                      maximum: 65535
                      minimum: 1
                      type: integer
                      description: The destination's port. icmp has none.
                    protocol:
                      description: tcp, udp, or icmp for a ping.
                      maxLength: 10
                      pattern: ^\s*(?i:tcp|udp|icmp)\s*$
                      type: string
                    from:
                      description: 'The senders. Default: the routed subnets.'
                      properties:
                        subnetIds:
                          items:
                            maxLength: 40
                            pattern: ^\s*(?i:subnet-[0-9a-f]{8,17})\s*$
                            type: string
                          maxItems: 200
                          minItems: 1
                          type: array
                          description: The subnet is one of these.
                          nullable: true
                        subnetTags:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          description: The subnet has these tags. A value may hold *.
                          maxProperties: 40
                          nullable: true
                          type: object
                        securityGroupIds:
                          description: 'The groups that the senders have. Default: not judged.'
                          items:
                            maxLength: 40
                            pattern: ^\s*(?i:sg-[0-9a-f]{8,17})\s*$
                            type: string
                          maxItems: 16
                          type: array
                      type: object
                      x-kubernetes-validations:
                      - message: subnetIds is empty, which would mean no limit at all; give it a value,
                          or leave it out if you mean that
                        rule: has(self.subnetIds) || !dyn(self).exists(key, key == 'subnetIds')
                      - message: subnetTags is empty, which would mean no limit at all; give it a value,
                          or leave it out if you mean that
                        rule: (has(self.subnetTags) || !dyn(self).exists(key, key == 'subnetTags')) &&
                          (!has(self.subnetTags) || (has(self.subnetIds) && size(self.subnetIds) > 0)
                          || (has(self.subnetTags) && size(self.subnetTags) > 0))
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  - to
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - rule: has(self.port) != (has(self.protocol) && self.protocol.matches('(?i)icmp'))
                    message: give a port for tcp and udp, and none for icmp
                maxItems: 20
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
            type: object
            x-kubernetes-validations:
            - message: routeTableSelector is empty, which would mean no limit at all; give it a value,
                or leave it out if you mean that
              rule: has(self.routeTableSelector) || !dyn(self).exists(key, key == 'routeTableSelector')
                || has(self.routeTables)
            - message: routeTables is empty, which would mean no limit at all; give it a value, or leave
                it out if you mean that
              rule: has(self.routeTables) || !dyn(self).exists(key, key == 'routeTables') || has(self.routeTableSelector)
            - rule: has(self.peerVpcId) || has(self.peerVpcRef) || has(self.peerVpcSelector) || has(self.existingPeeringId)
              message: give peerVpcId, peerVpcRef or existingPeeringId, or find the peer with peerVpcSelector
            - rule: '!has(self.sourceVpcId) || !has(self.sourceVpcRef)'
              message: give sourceVpcId or sourceVpcRef, not both
            - rule: '!has(self.sourceVpcId) || !has(self.sourceVpcSelector)'
              message: give sourceVpcId or sourceVpcSelector, not both
            - rule: '!has(self.sourceVpcRef) || !has(self.sourceVpcSelector)'
              message: give sourceVpcRef or sourceVpcSelector, not both
            - rule: '!has(self.peerVpcId) || !has(self.peerVpcRef)'
              message: give peerVpcId or peerVpcRef, not both
            - rule: '!has(self.peerVpcId) || !has(self.peerVpcSelector)'
              message: give peerVpcId or peerVpcSelector, not both
            - rule: '!has(self.peerVpcRef) || !has(self.peerVpcSelector)'
              message: give peerVpcRef or peerVpcSelector, not both
            - rule: '!has(self.peerVpcSelector) || !has(self.existingPeeringId)'
              message: give peerVpcSelector or existingPeeringId, not both
            - rule: has(self.sourceVpcId) == has(oldSelf.sourceVpcId) && (!has(self.sourceVpcId) || self.sourceVpcId
                == oldSelf.sourceVpcId)
              message: sourceVpcId is immutable; make a new object instead
            - rule: has(self.sourceVpcRef) == has(oldSelf.sourceVpcRef) && (!has(self.sourceVpcRef) ||
                self.sourceVpcRef == oldSelf.sourceVpcRef)
              message: sourceVpcRef is immutable; make a new object instead
            - rule: has(self.sourceVpcSelector) == has(oldSelf.sourceVpcSelector) && (!has(self.sourceVpcSelector)
                || self.sourceVpcSelector == oldSelf.sourceVpcSelector)
              message: sourceVpcSelector is immutable; make a new object instead
            - rule: has(self.region) == has(oldSelf.region) && (!has(self.region) || self.region == oldSelf.region)
              message: region is immutable; make a new object instead
            - rule: has(self.peerVpcId) == has(oldSelf.peerVpcId) && (!has(self.peerVpcId) || self.peerVpcId
                == oldSelf.peerVpcId)
              message: peerVpcId is immutable; make a new object instead
            - rule: has(self.peerVpcRef) == has(oldSelf.peerVpcRef) && (!has(self.peerVpcRef) || self.peerVpcRef
                == oldSelf.peerVpcRef)
              message: peerVpcRef is immutable; make a new object instead
            - rule: has(self.peerVpcSelector) == has(oldSelf.peerVpcSelector) && (!has(self.peerVpcSelector)
                || self.peerVpcSelector == oldSelf.peerVpcSelector)
              message: peerVpcSelector is immutable; make a new object instead
            - rule: has(self.peerOwnerId) == has(oldSelf.peerOwnerId) && (!has(self.peerOwnerId) || string(self.peerOwnerId)
                == string(oldSelf.peerOwnerId))
              message: peerOwnerId is immutable; make a new object instead
            - rule: has(self.peerRegion) == has(oldSelf.peerRegion) && (!has(self.peerRegion) || self.peerRegion
                == oldSelf.peerRegion)
              message: peerRegion is immutable; make a new object instead
            - rule: has(self.role) == has(oldSelf.role) && (!has(self.role) || self.role == oldSelf.role)
              message: role is immutable; make a new object instead
            - rule: has(self.existingPeeringId) == has(oldSelf.existingPeeringId) && (!has(self.existingPeeringId)
                || self.existingPeeringId == oldSelf.existingPeeringId)
              message: existingPeeringId is immutable; make a new object instead
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: What AWS shows of a peering, and what happens next.
            properties:
              peeringId:
                type: string
                description: The connection's ID.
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
                description: How far the peering has come.
              message:
                description: What happens next.
                type: string
              connectionState:
                type: string
                description: The connection's state, in AWS's word.
              sourceVpcId:
                type: string
                description: The source VPC.
              peerVpcId:
                type: string
                description: The peer VPC.
              sourceCIDRs:
                description: The source VPC's ranges.
                items:
                  type: string
                type: array
              peerCIDRs:
                description: The ranges that are routed to the peer.
                items:
                  type: string
                type: array
              skippedCIDRs:
                description: The peer's ranges that the network does not allow.
                items:
                  type: string
                type: array
              routeTables:
                description: This peering's tables.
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
              routeWriter:
                description: Who writes its routes in borrowed tables. It is left out for ACK.
                enum:
                - ACK
                - SwitchingToController
                - Controller
                - SwitchingToACK
                type: string
              flows:
                items:
                  properties:
                    name:
                      description: The flow's name.
                      type: string
                    verdict:
                      enum:
                      - Reachable
                      - Partial
                      - Blocked
                      - Unknown
                      type: string
                      description: Whether it gets through.
                    message:
                      description: What blocks it, or what could not be judged.
                      type: string
                  required:
                  - name
                  - verdict
                  - message
                  type: object
                type: array
                description: The verdict on each flow.
              nextSteps:
                description: 'Each is a command or a manifest, and then two comment lines: who must run
                  or apply it, and why.'
                items:
                  type: string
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
