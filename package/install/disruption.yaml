# While no replica answers, no edit is carried out and no new table gets its routes.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: function-vpc-peering
  namespace: crossplane-system
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: function-vpc-peering
