# The XR to render.
# Written by: ./run python -m tests.examples.recording
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: orders
  namespace: team-a
spec:
  flows:
  - name: db
    port: 5432
    to: db.orders.internal
  peerSide: {}
  peerVpcId: vpc-0f1e2d3c4b5a69788
  region: us-west-2
  sourceVpcId: vpc-0a1b2c3d4e5f60718
