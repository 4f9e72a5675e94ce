# For simulate only: a cluster's three tables, in a VPC that also has a table of another cluster.
region: eu-west-1
vpcs:
- id: vpc-0a1b2c3d4e5f60718
  cidrs: [10.250.0.0/16]
  podCIDR: 100.96.0.0/11  # Gardener adds and deletes a route for each node, all the while.
  routeTables:
  - id: rtb-0a000000000000001
    tags: {Name: shop-public, kubernetes.io/cluster/shoot--shop--prod: "1"}
    routes: {0.0.0.0/0: igw-0aa11bb22cc33dd44}
  - id: rtb-0a000000000000002
    tags: {Name: shop-private-a, kubernetes.io/cluster/shoot--shop--prod: "1"}
    routes: {0.0.0.0/0: nat-0aa11bb22cc33dd44, 100.96.0.0/24: i-0aa11bb22cc33dd44}
    gatewayEndpoints: [s3]
  - id: rtb-0a000000000000003
    tags: {Name: shop-private-b, kubernetes.io/cluster/shoot--shop--prod: "1"}
    routes: {0.0.0.0/0: nat-0bb22cc33dd44ee55}
    gatewayEndpoints: [s3]
  - id: rtb-0a000000000000004
    tags: {Name: blog-private-a, kubernetes.io/cluster/shoot--blog--prod: "1"}
    routes: {0.0.0.0/0: nat-0cc33dd44ee55ff66}
- id: vpc-0f1e2d3c4b5a69788
  account: "111122223333"
  cidrs: [10.16.0.0/16]
connections:
- id: pcx-0123456789abcdef0
  requester: vpc-0f1e2d3c4b5a69788
  accepter: vpc-0a1b2c3d4e5f60718
