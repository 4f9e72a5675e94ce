# Five fields. Once the peer's owner accepts, every route table of the source VPC gets a route to
# the peer, and keeps the routes that it has.
# The install's REQUIRE_NETWORK refuses this until the VPC has a PeeringNetwork.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: orders-db
  namespace: team-a
spec:
  sourceVpcId: vpc-0a1b2c3d4e5f60718
  region: us-west-2
  peerVpcId: vpc-0f1e2d3c4b5a69788
  peerOwnerId: "111122223333"
  peerCIDR: 10.16.0.0/16
