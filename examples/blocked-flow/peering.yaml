# The routes are all in place, and the flow is still blocked: the database's security group, in
# world.yaml, admits only its own VPC. render/status.yaml shows what the peering then says.
# The install's REQUIRE_NETWORK refuses this until the VPC has a PeeringNetwork.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: orders-db
  namespace: team-a
spec:
  sourceVpcId: vpc-0a1b2c3d4e5f60718
  region: us-west-2
  peerVpcId: vpc-0f1e2d3c4b5a69788
  peerSide: {}
  flows:
  - name: orders-db
    to: db.orders.internal
    port: 5432
