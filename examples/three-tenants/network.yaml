# The platform team's part: who may peer the shared VPC, with whom, and which tables their routes
# may enter.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: PeeringNetwork
metadata:
  name: prod
spec:
  vpcId: vpc-0a1b2c3d4e5f60718
  region: us-west-2
  ackNamespace: network-prod
  routeTableSelector:
    tags: {tier: private}
  allow:
  - namespaces: [team-a]
    peerOwnerIds: ["111122223333"]
    cidrs: [10.16.0.0/12]
  - namespaces: ["shop-*"]
    peerOwnerIds: ["777788889999"]
    cidrs: [10.32.0.0/12]
  reservedCIDRs: [10.100.0.0/14]
  gatewayEndpoints:
  - service: s3
