# The side that accepts and routes back, in account 111122223333 and another region. ACK must map
# both namespaces to that account, and the function reads it through readerRoleName.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: PeeringNetwork
metadata:
  name: data
spec:
  vpcId: vpc-0f1e2d3c4b5a69788
  region: eu-west-1
  accountId: "111122223333"
  ackNamespace: network-data
  allow:
  - namespaces: [team-data]
    peerOwnerIds: ["444455556666"]
---
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: from-shop
  namespace: team-data
spec:
  role: Accepter
  sourceVpcId: vpc-0f1e2d3c4b5a69788
  peerVpcId: vpc-0a1b2c3d4e5f60718
  peerOwnerId: "444455556666"
  peerRegion: us-west-2
  peerCIDR: 172.20.0.0/16
