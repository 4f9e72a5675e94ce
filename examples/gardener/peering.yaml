# Route an existing connection into the tables of one Gardener cluster, found by the cluster's tag.
# The table of a zone that is added later gets the route too. Gardener keeps changing these tables,
# and its routes are left alone.
# The install's REQUIRE_NETWORK refuses this until the VPC has a PeeringNetwork.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  name: corporate
  namespace: team-a
spec:
  sourceVpcId: vpc-0a1b2c3d4e5f60718
  region: eu-west-1
  existingPeeringId: pcx-0123456789abcdef0
  peerCIDR: 10.16.0.0/16
  routeTableSelector:
    tags:
      kubernetes.io/cluster/shoot--shop--prod: "1"
