# A platform team's own kind, with room for a peering's spec and status. The function validates
# the spec, so the schema need not repeat it.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: environments.platform.example.org
spec:
  group: platform.example.org
  scope: Namespaced
  names: {kind: Environment, plural: environments}
  versions:
  - name: v1alpha1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              owner: {type: string}
              peering: {type: object, x-kubernetes-preserve-unknown-fields: true}
          status:
            type: object
            properties:
              peering: {type: object, x-kubernetes-preserve-unknown-fields: true}
