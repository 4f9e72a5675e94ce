# A borrowed table's window stays open while no replica answers.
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
