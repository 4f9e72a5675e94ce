# The VPC in vpc.yaml has no ID yet, so this refers to it by name and waits for it. Each table's
# ACK object is named <peering>-<table>, which is how the subnets refer to it in the same apply.
# The install's REQUIRE_NETWORK refuses this until the VPC has a PeeringNetwork.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: app
  namespace: team-a
spec:
  sourceVpcRef: {name: app}
  region: us-west-2
  peerVpcId: vpc-0f1e2d3c4b5a69788
  peerOwnerId: "111122223333"
  peerCIDR: 10.16.0.0/16
  routeTables:
  - name: private-a
  - name: private-b
  gatewayEndpoints:
  - service: s3
