# The XR to render.
# Written by: ./run python -m tests.examples.recording
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: PeeringMesh
metadata:
  name: shared-services
spec:
  hubs:
  - hub
  members:
  - name: hub
    namespace: network-hub
    region: us-west-2
    vpcId: vpc-0a1b2c3d4e5f60718
  - name: spokes
    namespace: network-spokes
    region: us-west-2
    vpcSelector:
      tags:
        peers-with: shared-services
  topology: HubAndSpoke
