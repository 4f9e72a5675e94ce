# Each team peers its own VPC with the hub, in the same account. peerSide asks the hub's network
# for the route back.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: hub
  namespace: team-a
spec:
  sourceVpcId: vpc-0c000000000000001
  region: us-west-2
  peerVpcId: vpc-0a1b2c3d4e5f60718
  peerCIDR: 10.0.0.0/16
  peerSide:
    cidrs: [10.1.0.0/16]
---
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: hub
  namespace: team-b
spec:
  sourceVpcId: vpc-0c000000000000002
  region: us-west-2
  peerVpcId: vpc-0a1b2c3d4e5f60718
  peerCIDR: 10.0.0.0/16
  peerSide:
    cidrs: [10.2.0.0/16]
---
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: hub
  namespace: team-c
spec:
  sourceVpcId: vpc-0c000000000000003
  region: us-west-2
  peerVpcId: vpc-0a1b2c3d4e5f60718
  peerCIDR: 10.0.0.0/16
  peerSide:
    cidrs: [10.3.0.0/16]
