# Values for ACK's ec2-chart. It also needs aws.region, which the install sets.

# ACK's role is tied to this name.
serviceAccount:
  name: ack-ec2-controller

# By default ACK would put its own tags on all that it writes, such as a connection that it accepts.
resourceTags: []

# With either gate off, ACK creates or changes what it should only find or read.
featureGates:
  ReadOnlyResources: true
  ResourceAdoption: true

# The kinds that package/iam/ack.json covers.
reconcile:
  resources: [RouteTable, VPCEndpoint, VPCPeeringConnection]
