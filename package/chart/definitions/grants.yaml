# Written by `python -m function.api.schema package`, from the models in function/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: peeringgrants.peering.fn.crossplane.io
spec:
  group: peering.fn.crossplane.io
  names:
    kind: PeeringGrant
    plural: peeringgrants
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    selectableFields:
    - jsonPath: .spec.vpcId
    additionalPrinterColumns:
    - name: READY
      type: string
      jsonPath: .status.conditions[0].status
    - name: REASON
      type: string
      jsonPath: .status.conditions[0].reason
    - name: VPC
      type: string
      jsonPath: .spec.vpcId
    - name: CONNECTION
      type: string
      jsonPath: .spec.connectionId
    - name: AGE
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: |-
          What the route controller keeps open in one VPC for one peering.

          The function creates this object. To change it, edit the peering's flows.
        required:
        - spec
        properties:
          spec:
            description: |-
              What the route controller keeps open in one VPC for one peering.

              The function creates this object. To change it, edit the peering's flows.
            properties:
              region:
                description: The region of the VPC that is changed.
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
                description: 'The ID of the AWS account that owns the VPC. Default: the route controller''s
                  own account.'
              vpcId:
                description: The ID of the VPC whose groups get the rules, and that gets the zones.
                maxLength: 21
                pattern: ^vpc-[0-9a-f]{8,17}$
                type: string
              other:
                properties:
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
                    description: The AWS account that owns it.
                  vpcId:
                    description: Its ID.
                    maxLength: 40
                    pattern: ^\s*(?i:vpc-[0-9a-f]{8,17})\s*$
                    type: string
                required:
                - region
                - vpcId
                type: object
                description: The VPC at the connection's other end.
              isSource:
                description: 'If true, vpcId is the peering''s own VPC, and otherwise its peer. Default:
                  false.'
                type: boolean
              connectionId:
                description: The ID of the peering connection between the two.
                maxLength: 21
                pattern: ^pcx-[0-9a-f]{8,17}$
                type: string
              rules:
                description: The inbound rules, for flows from the other VPC.
                items:
                  properties:
                    flow:
                      description: The name of the flow that it is for.
                      maxLength: 255
                      type: string
                    protocol:
                      description: The flow's protocol.
                      enum:
                      - tcp
                      - udp
                      type: string
                    port:
                      description: The flow's port at its destination.
                      maximum: 65535
                      minimum: 1
                      type: integer
                    sourceGroupId:
                      maxLength: 40
                      pattern: ^\s*(?i:sg-[0-9a-f]{8,17})\s*$
                      type: string
                      description: The security group of the flow's senders, if it is granted to that.
                    peerCIDR:
                      description: A range of the peering's peer that the flow uses, and that the network
                        of the peering's own VPC must allow.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be a CIDR with no host bits, such as 10.16.0.0/16
                        messageExpression: 'isCIDR(self.trim()) ? ''has host bits set; did you mean %s?''.format([string(cidr(self.trim()).masked())])
                          : ''must be a CIDR, such as 10.16.0.0/16'''
                        rule: isCIDR(self.trim()) && cidr(self.trim()) == cidr(self.trim()).masked()
                    entry:
                      description: 'Which entry of the called network''s access offered it. Default: 0.'
                      type: integer
                    expiresAt:
                      maxLength: 40
                      pattern: ^\s*[0-9]{4}
                      type: string
                      description: 'When it closes. Default: never.'
                    groupId:
                      description: The security group that gets the inbound rule.
                      maxLength: 40
                      pattern: ^\s*(?i:sg-[0-9a-f]{8,17})\s*$
                      type: string
                    cidr:
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be a CIDR with no host bits, such as 10.16.0.0/16
                        messageExpression: 'isCIDR(self.trim()) ? ''has host bits set; did you mean %s?''.format([string(cidr(self.trim()).masked())])
                          : ''must be a CIDR, such as 10.16.0.0/16'''
                        rule: isCIDR(self.trim()) && cidr(self.trim()) == cidr(self.trim()).masked()
                      description: The range that the rule admits, unless it admits sourceGroupId.
                  required:
                  - flow
                  - protocol
                  - port
                  - peerCIDR
                  - groupId
                  type: object
                maxItems: 1000
                type: array
              zones:
                description: The other VPC's zones, for flows to it.
                items:
                  properties:
                    flow:
                      description: The name of the flow that it is for.
                      maxLength: 255
                      type: string
                    protocol:
                      description: The flow's protocol.
                      enum:
                      - tcp
                      - udp
                      type: string
                    port:
                      description: The flow's port at its destination.
                      maximum: 65535
                      minimum: 1
                      type: integer
                    sourceGroupId:
                      maxLength: 40
                      pattern: ^\s*(?i:sg-[0-9a-f]{8,17})\s*$
                      type: string
                      description: The security group of the flow's senders, if it is granted to that.
                    peerCIDR:
                      description: A range of the peering's peer that the flow uses, and that the network
                        of the peering's own VPC must allow.
                      maxLength: 49
                      type: string
                      x-kubernetes-validations:
                      - message: must be a CIDR with no host bits, such as 10.16.0.0/16
                        messageExpression: 'isCIDR(self.trim()) ? ''has host bits set; did you mean %s?''.format([string(cidr(self.trim()).masked())])
                          : ''must be a CIDR, such as 10.16.0.0/16'''
                        rule: isCIDR(self.trim()) && cidr(self.trim()) == cidr(self.trim()).masked()
                    entry:
                      description: 'Which entry of the called network''s access offered it. Default: 0.'
                      type: integer
                    expiresAt:
                      maxLength: 40
                      pattern: ^\s*[0-9]{4}
                      type: string
                      description: 'When it closes. Default: never.'
                    zoneId:
                      description: The private hosted zone to associate with the VPC.
                      maxLength: 255
                      type: string
                    name:
                      description: The zone's name.
                      maxLength: 255
                      type: string
                    accountId:
                      description: The AWS account that owns the zone.
                      maxLength: 20
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be a 12-digit account ID; quote it, to keep a leading zero
                        rule: 'type(self) == int ? self >= 100000000000 && self <= 999999999999 : self.matches(''^
                          *[0-9]{4}[- ]?[0-9]{4}[- ]?[0-9]{4} *$'')'
                  required:
                  - flow
                  - protocol
                  - port
                  - peerCIDR
                  - zoneId
                  - name
                  - accountId
                  type: object
                maxItems: 100
                type: array
              operatorName:
                description: The cluster's name in ownership tags.
                maxLength: 63
                type: string
              previousClusterIds:
                description: The clusters whose rules and associations this one has taken over.
                items:
                  maxLength: 255
                  type: string
                type: array
              rulesPerGroup:
                description: 'AWS''s quota of inbound rules for each security group. The quotas of the
                  VPC''s PeeringNetwork override it. Default: 60.'
                maximum: 1000
                minimum: 1
                type: integer
            required:
            - region
            - vpcId
            - other
            - connectionId
            - operatorName
            type: object
            x-kubernetes-validations:
            - rule: has(self.region) == has(oldSelf.region) && (!has(self.region) || self.region == oldSelf.region)
              message: region is immutable; make a new object instead
            - rule: has(self.accountId) == has(oldSelf.accountId) && (!has(self.accountId) || string(self.accountId)
                == string(oldSelf.accountId))
              message: accountId is immutable; make a new object instead
            - rule: has(self.vpcId) == has(oldSelf.vpcId) && (!has(self.vpcId) || self.vpcId == oldSelf.vpcId)
              message: vpcId is immutable; make a new object instead
          status:
            description: What the route controller last found in AWS.
            properties:
              observedGeneration:
                description: The metadata.generation that this status describes.
                type: integer
              conditions:
                description: Its only condition, Ready.
                items:
                  properties:
                    type:
                      description: The condition's type, which is always Ready.
                      type: string
                    status:
                      description: Whether AWS shows what the spec asks for.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why the condition has this status, as one word.
                      type: string
                    message:
                      description: What is wrong, or what the route controller is waiting for.
                      type: string
                    lastTransitionTime:
                      description: When the condition's status last changed.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  type: object
                type: array
              flows:
                description: The flows that are not open.
                items:
                  properties:
                    name:
                      description: The flow's name.
                      type: string
                    reason:
                      description: Why it is not open, as one word.
                      type: string
                    message:
                      description: What is wrong, or what the route controller is waiting for.
                      type: string
                  required:
                  - name
                  - reason
                  - message
                  type: object
                type: array
            type: object
