# What the function asks Crossplane for.
# Written by: ./run python -m tests.examples.recording
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: PeeringNetwork
metadata:
  labels:
    crossplane.io/composite: data
  name: data
spec:
  accountId: '111122223333'
  ackNamespace: network-data
  allow:
  - namespaces:
    - team-data
    peerOwnerIds:
    - '444455556666'
  region: eu-west-1
  vpcId: vpc-0f1e2d3c4b5a69788
---
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: PeeringNetwork
metadata:
  labels:
    crossplane.io/composite: shop
  name: shop
spec:
  accountId: '444455556666'
  ackNamespace: network-shop
  allow:
  - namespaces:
    - team-a
    peerOwnerIds:
    - '111122223333'
  region: us-west-2
  vpcId: vpc-0a1b2c3d4e5f60718
