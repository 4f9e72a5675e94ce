# Written by `python -m function.api.schema package`, from the models in function/api.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inputs.peering.fn.crossplane.io
spec:
  group: peering.fn.crossplane.io
  names:
    kind: Input
    plural: inputs
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: The function's settings.
        properties:
          sourceVpcId:
            maxLength: 40
            pattern: ^\s*(?i:vpc-[0-9a-f]{8,17})\s*$
            type: string
            description: The default source VPC.
          sourceAccountId:
            maxLength: 20
            x-kubernetes-int-or-string: true
            x-kubernetes-validations:
            - message: must be a 12-digit account ID; quote it, to keep a leading zero
              rule: 'type(self) == int ? self >= 100000000000 && self <= 999999999999 : self.matches(''^
                *[0-9]{4}[- ]?[0-9]{4}[- ]?[0-9]{4} *$'')'
            description: 'The account of a source VPC that has no network. Default: the function''s own.'
          region:
            maxLength: 40
            pattern: ^\s*(?i:[a-z]{2,4}(-[a-z]+){1,2}-[0-9]{1,2})\s*$
            type: string
            description: The default region.
          manageRoutes:
            description: False overrides every spec.
            type: boolean
          acceptTimeout:
            description: The default acceptTimeout, as a duration or seconds.
            x-kubernetes-int-or-string: true
          pollInterval:
            description: How often to look while waiting. A Ready peering waits four times as long.
            x-kubernetes-int-or-string: true
          namespaces:
            description: 'The namespaces to serve. Default: all.'
            items:
              maxLength: 63
              pattern: ^\s*(?i:[-a-z0-9*]+)\s*$
              type: string
            maxItems: 1000
            type: array
          operatorName:
            description: Stands in the ownership tag. Give each cluster its own, and keep it.
            pattern: ^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$
            type: string
          awsMode:
            enum:
            - Auto
            - Live
            - Offline
            type: string
            description: Auto is Offline when there are no credentials, else Live.
          requireNetwork:
            description: Whether to refuse a peering whose VPC has no PeeringNetwork.
            type: boolean
          readerRoleName:
            pattern: ^[A-Za-z0-9_+=,.@/-]{1,512}$
            type: string
            description: The role that is assumed to read another account.
          quotas:
            description: Raised AWS quotas.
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
          specPath:
            description: Where another XR kind carries a peering's spec.
            pattern: ^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$
            type: string
          statusPath:
            pattern: ^status(\.[A-Za-z0-9_-]+)*$
            type: string
            description: 'Where another XR kind takes the peering''s status. Default: nowhere.'
          ackNamespace:
            maxLength: 63
            pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
            type: string
            description: Where the ACK objects of a cluster-scoped XR with no claim go.
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
        type: object
        x-kubernetes-preserve-unknown-fields: true
