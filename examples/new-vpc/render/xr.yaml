# The XR to render.
# Written by: ./run python -m tests.examples.recording
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: app
  namespace: team-a
spec:
  gatewayEndpoints:
  - service: s3
  peerCIDR: 10.16.0.0/16
  peerOwnerId: '111122223333'
  peerVpcId: vpc-0f1e2d3c4b5a69788
  region: us-west-2
  routeTables:
  - name: private-a
  - name: private-b
  sourceVpcRef:
    name: app
