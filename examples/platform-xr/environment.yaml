# What a tenant writes. Everything under spec.peering is a VpcPeering's spec.
# The install's REQUIRE_NETWORK refuses this until the VPC has a PeeringNetwork.
apiVersion: platform.example.org/v1alpha1
kind: Environment
metadata:
  name: staging
  namespace: team-a
spec:
  owner: orders
  peering:
    sourceVpcId: vpc-0a1b2c3d4e5f60718
    peerVpcId: vpc-0f1e2d3c4b5a69788
    peerOwnerId: "111122223333"
    peerCIDR: 10.16.0.0/16
    routeTables:
    - name: private
