# The same spec as a claim, for a platform that is built on claims. The ACK objects go in the
# claim's namespace.
# The install's REQUIRE_NETWORK refuses this until the VPC has a PeeringNetwork.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeeringClaim
metadata:
  name: orders-db
  namespace: team-a
spec:
  sourceVpcId: vpc-0a1b2c3d4e5f60718
  region: us-west-2
  peerVpcId: vpc-0f1e2d3c4b5a69788
  peerOwnerId: "111122223333"
  peerCIDR: 10.16.0.0/16
  routeTables:
  - name: private
