# Within one account, in any two regions, one manifest does both sides. peerSide composes a second
# VpcPeering that accepts and routes back, and Ready waits for it.
# The install's REQUIRE_NETWORK refuses this until both VPCs have a PeeringNetwork.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: replica
  namespace: team-a
spec:
  sourceVpcId: vpc-0a1b2c3d4e5f60718
  region: us-west-2
  peerVpcId: vpc-0f1e2d3c4b5a69788
  peerRegion: us-east-1
  peerSide:
    routeTableSelector:
      tags: {tier: database}
