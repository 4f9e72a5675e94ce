# Written by `python -m function.api.schema package`, from the models in function/api.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: function-vpc-peering-deletion-protection
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - peering.fn.crossplane.io
      apiVersions:
      - '*'
      operations:
      - DELETE
      resources:
      - vpcpeerings
      - vpcpeeringclaims
      - xvpcpeerings
      - peeringnetworks
      - peeringmeshes
  variables:
  - name: name
    expression: oldObject.metadata.name
  - name: space
    expression: oldObject.metadata.?namespace.orValue('')
  - name: address
    expression: '(variables.space == '''' ? '''' : variables.space + ''/'') + variables.name'
  - name: flag
    expression: 'variables.space == '''' ? '''' : '' -n '' + variables.space'
  - name: synced
    expression: oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Synced' && c.status ==
      'True')
  - name: namespaceEnds
    expression: variables.space != '' && has(namespaceObject.metadata.deletionTimestamp)
  validations:
  - expression: '!oldObject.?spec.?deletionProtection.orValue(false)'
    reason: Forbidden
    messageExpression: '"cannot delete %s %s: it has deletionProtection: true; set that to false in its
      manifest and apply it, then delete it. Without a manifest, run: kubectl patch %s %s%s --type merge
      -p ''%s''".format([oldObject.kind, variables.address, oldObject.kind, variables.name, variables.flag,
      "{\"spec\":{\"deletionProtection\":false}}"])'
  - expression: '!oldObject.?status.?retained.orValue(false) || !variables.synced || variables.namespaceEnds'
    reason: Forbidden
    messageExpression: '"cannot delete %s %s yet: the lifting of deletionProtection has not reached its
      objects; try again in a moment, once status.retained is gone".format([oldObject.kind, variables.address])'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: function-vpc-peering-deletion-protection
spec:
  policyName: function-vpc-peering-deletion-protection
  validationActions:
  - Deny
