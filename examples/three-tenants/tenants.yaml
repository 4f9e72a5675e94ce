# Three tenants of one VPC. Change a range to one outside its rule in network.yaml, and that
# peering is refused while the others go on.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: orders-db
  namespace: team-a
spec:
  sourceVpcId: vpc-0a1b2c3d4e5f60718
  peerVpcId: vpc-0f1e2d3c4b5a69788
  peerOwnerId: "111122223333"
  peerCIDR: 10.16.0.0/16
---
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: payments
  namespace: shop-eu
spec:
  sourceVpcId: vpc-0a1b2c3d4e5f60718
  peerVpcId: vpc-0c000000000000001
  peerOwnerId: "777788889999"
  peerCIDR: 10.32.0.0/16
---
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: search
  namespace: shop-us
spec:
  sourceVpcId: vpc-0a1b2c3d4e5f60718
  peerVpcId: vpc-0c000000000000002
  peerOwnerId: "777788889999"
  peerCIDR: 10.33.0.0/16
