# The XR to render.
# Written by: ./run python -m tests.examples.recording
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: tools
  namespace: team-a
spec:
  peerVpcId: vpc-0f1e2d3c4b5a69788
  region: us-west-2
  routeTableSelector:
    tags:
      tier: private
  sourceVpcId: vpc-0a1b2c3d4e5f60718
