# The hub's owner lets three teams peer it, each with its own range. Peering is not transitive:
# each spoke reaches the hub, and no other spoke.
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: PeeringNetwork
metadata:
  name: hub
spec:
  vpcId: vpc-0a1b2c3d4e5f60718
  region: us-west-2
  ackNamespace: network-hub
  allow:
  - {namespaces: [team-a], cidrs: [10.1.0.0/16]}
  - {namespaces: [team-b], cidrs: [10.2.0.0/16]}
  - {namespaces: [team-c], cidrs: [10.3.0.0/16]}
