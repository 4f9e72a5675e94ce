# Written by `python -m function.api.schema package`, from the models in function/api.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: peeringmeshes.peering.fn.crossplane.io
spec:
  group: peering.fn.crossplane.io
  names:
    kind: PeeringMesh
    plural: peeringmeshes
  scope: Cluster
  enforcedCompositionRef:
    name: peeringmeshes.peering.fn.crossplane.io
  versions:
  - name: v1alpha1
    served: true
    referenceable: true
    additionalPrinterColumns:
    - name: PHASE
      type: string
      jsonPath: .status.phase
    - name: TOPOLOGY
      type: string
      jsonPath: .spec.topology
    - name: VPCS
      type: string
      jsonPath: .status.vpcs
    - name: PAIRS
      type: string
      jsonPath: .status.pairs
    - name: READY-PAIRS
      type: string
      jsonPath: .status.readyPairs
    schema:
      openAPIV3Schema:
        type: object
        description: Peers many VPCs with each other, and routes each pair both ways.
        required:
        - spec
        properties:
          spec:
            description: Peers many VPCs with each other, and routes each pair both ways.
            properties:
              topology:
                enum:
                - FullMesh
                - HubAndSpoke
                type: string
                description: Whether every pair is peered, or only those with a hub.
              hubs:
                description: 'For HubAndSpoke: the members that all others reach.'
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                  type: string
                maxItems: 200
                type: array
              members:
                description: The VPCs.
                items:
                  description: One VPC, or all that have some tags.
                  properties:
                    name:
                      description: Its name in hubs, exceptPairs and the status.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      type: string
                    vpcId:
                      maxLength: 40
                      pattern: ^\s*(?i:vpc-[0-9a-f]{8,17})\s*$
                      type: string
                      description: The VPC.
                    vpcSelector:
                      description: 'In place of vpcId: every VPC of the account and region with these
                        tags.'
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
                      - message: tags is empty, which would mean no limit at all; give it a value, or
                          leave it out if you mean that
                        rule: (has(self.tags) || !dyn(self).exists(key, key == 'tags')) && (!has(self.tags)
                          || (has(self.tags) && size(self.tags) > 0))
                      x-kubernetes-preserve-unknown-fields: true
                    region:
                      description: The VPC's region.
                      maxLength: 40
                      pattern: ^\s*(?i:[a-z]{2,4}(-[a-z]+){1,2}-[0-9]{1,2})\s*$
                      type: string
                    namespace:
                      description: Where its side of each pair goes. ACK must map it to the account, and
                        tenants must have no rights in it.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      type: string
                    accountId:
                      maxLength: 20
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be a 12-digit account ID; quote it, to keep a leading zero
                        rule: 'type(self) == int ? self >= 100000000000 && self <= 999999999999 : self.matches(''^
                          *[0-9]{4}[- ]?[0-9]{4}[- ]?[0-9]{4} *$'')'
                      description: 'The VPC''s account. Default: the function''s own.'
                    cidrs:
                      description: 'Its ranges that the others route to. Default: all. With vpcSelector,
                        each VPC gets those that lie in it.'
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
                      type: array
                    routeTableSelector:
                      description: 'Its tables that route to the others. Default: all.'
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
                  - name
                  - region
                  - namespace
                  type: object
                  x-kubernetes-validations:
                  - message: routeTableSelector is empty, which would mean no limit at all; give it a
                      value, or leave it out if you mean that
                    rule: has(self.routeTableSelector) || !dyn(self).exists(key, key == 'routeTableSelector')
                  - rule: has(self.vpcId) || has(self.vpcSelector)
                    message: give vpcId or vpcSelector
                  - rule: '!has(self.vpcId) || !has(self.vpcSelector)'
                    message: give vpcId or vpcSelector, not both
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 200
                minItems: 1
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              exceptPairs:
                description: Pairs to leave out, each as two members' names or VPCs' IDs.
                items:
                  items:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                    type: string
                  maxItems: 2
                  minItems: 2
                  type: array
                maxItems: 1000
                type: array
              prune:
                description: Whether a VPC that no longer matches a vpcSelector loses its peerings, after
                  five minutes.
                type: boolean
              allowDNSResolution:
                description: Whether each pair resolves each other's names to private addresses.
                type: boolean
              tags:
                additionalProperties:
                  x-kubernetes-int-or-string: true
                description: Tags for the connections.
                maxProperties: 40
                type: object
              deletionPolicy:
                enum:
                - Delete
                - Orphan
                type: string
                description: With Orphan a pair's connection and routes outlive the pair, and the mesh.
              deletionProtection:
                description: Whether the API server refuses to delete the mesh.
                type: boolean
            required:
            - topology
            - members
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: How many pairs have come how far, and those that are in trouble.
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
                description: Ready, Routing, Blocked, WaitingForInputs or Refused.
              message:
                description: What happens next.
                type: string
              vpcs:
                description: How many VPCs the members come to.
                type: integer
              pairs:
                description: How many pairs those make.
                type: integer
              readyPairs:
                description: How many of them are routed both ways.
                type: integer
              phases:
                description: The pairs, counted by phase.
                items:
                  properties:
                    phase:
                      description: A peering's phase; Queued, until its turn; or Leaving, until it is
                        dropped.
                      type: string
                    count:
                      description: How many pairs are in it.
                      type: integer
                  required:
                  - phase
                  - count
                  type: object
                type: array
              troubles:
                description: The first pairs that need a person.
                items:
                  properties:
                    vpcIds:
                      description: The pair's two VPCs.
                      items:
                        type: string
                      type: array
                    members:
                      description: The members that they belong to.
                      items:
                        type: string
                      type: array
                    peering:
                      type: string
                      description: The VpcPeering with the details, if it exists.
                    reason:
                      description: Why the pair is not Ready.
                      type: string
                    message:
                      description: The same, in words.
                      type: string
                  required:
                  - vpcIds
                  - members
                  - reason
                  - message
                  type: object
                type: array
              unmatched:
                description: VPCs that keep their peerings, though they no longer match.
                items:
                  properties:
                    vpcId:
                      description: The VPC.
                      type: string
                    member:
                      description: The member whose vpcSelector it matched.
                      type: string
                    since:
                      description: When it was first seen so, in seconds since the epoch.
                      type: integer
                  required:
                  - vpcId
                  - member
                  - since
                  type: object
                type: array
              nextSteps:
                description: Manifests that would help.
                items:
                  type: string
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
