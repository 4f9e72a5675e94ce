# The XR to render.
# Written by: ./run python -m tests.examples.recording
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: orders-db
  namespace: team-a
spec:
  peerCIDR: 10.16.0.0/16
  peerOwnerId: '111122223333'
  peerVpcId: vpc-0f1e2d3c4b5a69788
  sourceVpcId: vpc-0a1b2c3d4e5f60718
