# The XR to render.
# Written by: ./run python -m tests.examples.recording
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: XVpcPeering
metadata:
  name: orders-db-dntkn
spec:
  claimRef:
    apiVersion: peering.fn.crossplane.io/v1alpha1
    kind: VpcPeeringClaim
    name: orders-db
    namespace: team-a
  peerCIDR: 10.16.0.0/16
  peerOwnerId: '111122223333'
  peerVpcId: vpc-0f1e2d3c4b5a69788
  region: us-west-2
  routeTables:
  - name: private
  sourceVpcId: vpc-0a1b2c3d4e5f60718
