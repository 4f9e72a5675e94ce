# A peer in another account, two new route tables and an S3 endpoint. The tables and the endpoint
# are made at once; the routes to the peer wait until its owner accepts. ACK writes all of
# this, so it needs no route controller, and a render shows every object.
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
  peerOwnerId: "111122223333"
  peerRegion: us-east-1
  peerCIDR: 10.16.0.0/16
  routeTables:
  - name: private-a
    routes:
    - {destination: 0.0.0.0/0, target: nat-0aa11bb22cc33dd44}
  - name: private-b
    routes:
    - {destination: 0.0.0.0/0, target: nat-0bb22cc33dd44ee55}
  gatewayEndpoints:
  - service: s3
