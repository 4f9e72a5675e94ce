# A hub and its spokes as one object of the platform team. Each pair is routed both ways, and a new
# VPC with the tag joins by itself. Tenants must have no rights in the two namespaces.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: PeeringMesh
metadata:
  name: shared-services
spec:
  topology: HubAndSpoke
  hubs: [hub]
  members:
  - name: hub
    vpcId: vpc-0a1b2c3d4e5f60718
    region: us-west-2
    namespace: network-hub
  - name: spokes
    vpcSelector:
      tags: {peers-with: shared-services}
    region: us-west-2
    namespace: network-spokes
