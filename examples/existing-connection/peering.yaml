# Route a connection that something else made. It is never changed or deleted, and AWS tells the
# peer and its ranges.
# The install's REQUIRE_NETWORK refuses this until the VPC has a PeeringNetwork.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: warehouse
  namespace: team-a
spec:
  sourceVpcId: vpc-0a1b2c3d4e5f60718
  region: us-west-2
  existingPeeringId: pcx-0123456789abcdef0
  routeTables:
  - name: analytics
