# Written by `python -m function.api.schema package`, from the models in function/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: peeringroutesets.peering.fn.crossplane.io
spec:
  group: peering.fn.crossplane.io
  names:
    kind: PeeringRouteSet
    plural: peeringroutesets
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
          The routes that the route controller keeps in place for one peering.

          The function creates this object. To change the routes, edit the peering.
        required:
        - spec
        properties:
          spec:
            description: |-
              The routes that the route controller keeps in place for one peering.

              The function creates this object. To change the routes, edit the peering.
            properties:
              region:
                description: The region of the VPC whose route tables get the routes.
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
                description: The ID of the VPC whose route tables get the routes.
                maxLength: 21
                pattern: ^vpc-[0-9a-f]{8,17}$
                type: string
              connectionId:
                description: The ID of the peering connection (pcx-...) that every route goes to.
                maxLength: 21
                pattern: ^pcx-[0-9a-f]{8,17}$
                type: string
              routes:
                description: The routes to keep in place, as groups of destinations and route tables.
                items:
                  properties:
                    destinations:
                      description: The peer VPC's CIDR ranges to route to the connection.
                      items:
                        maxLength: 49
                        type: string
                        x-kubernetes-validations:
                        - message: must be a CIDR with no host bits, such as 10.16.0.0/16
                          messageExpression: 'isCIDR(self.trim()) ? ''has host bits set; did you mean
                            %s?''.format([string(cidr(self.trim()).masked())]) : ''must be a CIDR, such
                            as 10.16.0.0/16'''
                          rule: isCIDR(self.trim()) && cidr(self.trim()) == cidr(self.trim()).masked()
                      maxItems: 150
                      type: array
                    routeTableIds:
                      description: The IDs of the route tables that get a route for each destination.
                      items:
                        maxLength: 40
                        pattern: ^\s*(?i:rtb-[0-9a-f]{8,17})\s*$
                        type: string
                      maxItems: 1000
                      type: array
                    adopt:
                      description: 'If true, the route set owns these routes even if they were there already,
                        and so may delete them. Default: false.'
                      type: boolean
                  required:
                  - destinations
                  - routeTableIds
                  type: object
                maxItems: 400
                type: array
              deletionPolicy:
                enum:
                - Delete
                - Orphan
                type: string
                description: 'What deleting the route set does to the routes that it owns. Delete removes
                  them from AWS, and Orphan leaves them. Default: Delete.'
              suspend:
                description: 'If true, the route controller adds and deletes no route for this route set.
                  Default: false.'
                type: boolean
              operatorName:
                maxLength: 63
                type: string
                description: The cluster's name in ownership tags. The route controller also deletes blackhole
                  routes to ended connections that have this name in their tag.
              routesPerTable:
                description: 'AWS''s quota of routes for each route table. The quotas of the VPC''s PeeringNetwork
                  override it. Default: 500.'
                maximum: 1000
                minimum: 1
                type: integer
            required:
            - region
            - vpcId
            - connectionId
            type: object
            x-kubernetes-validations:
            - rule: has(self.region) == has(oldSelf.region) && (!has(self.region) || self.region == oldSelf.region)
              message: region is immutable; make a new object instead
            - rule: has(self.accountId) == has(oldSelf.accountId) && (!has(self.accountId) || string(self.accountId)
                == string(oldSelf.accountId))
              message: accountId is immutable; make a new object instead
            - rule: has(self.vpcId) == has(oldSelf.vpcId) && (!has(self.vpcId) || self.vpcId == oldSelf.vpcId)
              message: vpcId is immutable; make a new object instead
            - rule: has(self.connectionId) == has(oldSelf.connectionId) && (!has(self.connectionId) ||
                self.connectionId == oldSelf.connectionId)
              message: connectionId is immutable; make a new object instead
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
            type: object
