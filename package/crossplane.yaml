apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-vpc-peering
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Self-service AWS VPC peering, composed of ACK's EC2 objects.
spec:
  capabilities: [composition]
  crossplane:
    version: ">=v2.0.0"
