# This function runs after another's step, and passes on what that step composed.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: environments.platform.example.org
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Environment
  mode: Pipeline
  pipeline:
  - step: config
    functionRef:
      name: function-patch-and-transform
    input:
      apiVersion: pt.fn.crossplane.io/v1beta1
      kind: Resources
      resources:
      - name: config
        base:
          apiVersion: v1
          kind: ConfigMap
        patches:
        - {type: FromCompositeFieldPath, fromFieldPath: metadata.name, toFieldPath: metadata.name}
        - {type: FromCompositeFieldPath, fromFieldPath: spec.owner, toFieldPath: data.owner}
        readinessChecks:
        - type: None
  - step: peering
    functionRef:
      name: function-vpc-peering
    input:
      apiVersion: peering.fn.crossplane.io/v1alpha1
      kind: Input
      specPath: spec.peering
      statusPath: status.peering
      region: us-west-2
