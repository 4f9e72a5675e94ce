apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: function-vpc-peering
  namespace: crossplane-system
spec:
  jobLabel: app.kubernetes.io/name  # The alerts look for job="function-vpc-peering".
  selector:
    matchLabels:
      app.kubernetes.io/name: function-vpc-peering
  podMetricsEndpoints:
  - port: metrics  # Crossplane gives port 8080 this name.
    interval: 30s
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: vpc-peering-route-controller
  namespace: crossplane-system
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: vpc-peering-route-controller
  podMetricsEndpoints:
  - port: metrics
    interval: 30s
