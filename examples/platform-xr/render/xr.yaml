# The XR to render.
# Written by: ./run python -m tests.examples.recording
apiVersion: platform.example.org/v1alpha1
kind: Environment
metadata:
  name: staging
  namespace: team-a
spec:
  owner: orders
  peering:
    peerCIDR: 10.16.0.0/16
    peerOwnerId: '111122223333'
    peerVpcId: vpc-0f1e2d3c4b5a69788
    routeTables:
    - name: private
    sourceVpcId: vpc-0a1b2c3d4e5f60718
