# The XR to render.
# Written by: ./run python -m tests.examples.recording
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: hub
  namespace: team-a
spec:
  peerCIDR: 10.0.0.0/16
  peerSide:
    cidrs:
    - 10.1.0.0/16
  peerVpcId: vpc-0a1b2c3d4e5f60718
  region: us-west-2
  sourceVpcId: vpc-0c000000000000001
