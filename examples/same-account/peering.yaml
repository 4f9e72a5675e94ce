# Within one account and region the connection accepts itself. With no peerCIDR, all of the peer's
# ranges are routed. This routes the source's side only; see ../peer-side for both.
# The install's REQUIRE_NETWORK refuses this until the VPC has a PeeringNetwork.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: tools
  namespace: team-a
spec:
  sourceVpcId: vpc-0a1b2c3d4e5f60718
  region: us-west-2
  peerVpcId: vpc-0f1e2d3c4b5a69788
  routeTableSelector:
    tags: {tier: private}
