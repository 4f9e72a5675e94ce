# The XR to render.
# Written by: ./run python -m tests.examples.recording
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: warehouse
  namespace: team-a
spec:
  existingPeeringId: pcx-0123456789abcdef0
  region: us-west-2
  routeTables:
  - name: analytics
  sourceVpcId: vpc-0a1b2c3d4e5f60718
