# The side that asks, in account 444455556666. ACK must map both namespaces to that account.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: PeeringNetwork
metadata:
  name: shop
spec:
  vpcId: vpc-0a1b2c3d4e5f60718
  region: us-west-2
  accountId: "444455556666"
  ackNamespace: network-shop
  allow:
  - namespaces: [team-a]
    peerOwnerIds: ["111122223333"]
---
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: to-data
  namespace: team-a
spec:
  sourceVpcId: vpc-0a1b2c3d4e5f60718
  peerVpcId: vpc-0f1e2d3c4b5a69788
  peerOwnerId: "111122223333"
  peerRegion: eu-west-1
  peerCIDR: 172.21.0.0/16
