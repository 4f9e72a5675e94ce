# The XR to render.
# Written by: ./run python -m tests.examples.recording
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: corporate
  namespace: team-a
spec:
  existingPeeringId: pcx-0123456789abcdef0
  peerCIDR: 10.16.0.0/16
  region: eu-west-1
  routeTableSelector:
    tags:
      kubernetes.io/cluster/shoot--shop--prod: '1'
  sourceVpcId: vpc-0a1b2c3d4e5f60718
