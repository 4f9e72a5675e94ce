# What the function asks Crossplane for.
# Written by: ./run python -m tests.examples.recording
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: PeeringNetwork
metadata:
  labels:
    crossplane.io/composite: prod
  name: prod
spec:
  ackNamespace: network-prod
  allow:
  - cidrs:
    - 10.16.0.0/12
    namespaces:
    - team-a
    peerOwnerIds:
    - '111122223333'
  - cidrs:
    - 10.32.0.0/12
    namespaces:
    - shop-*
    peerOwnerIds:
    - '777788889999'
  gatewayEndpoints:
  - service: s3
  region: us-west-2
  reservedCIDRs:
  - 10.100.0.0/14
  routeTableSelector:
    tags:
      tier: private
  vpcId: vpc-0a1b2c3d4e5f60718
