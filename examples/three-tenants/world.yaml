# For simulate only: a shared VPC with a public table and two private ones, and the three peers.
vpcs:
- id: vpc-0a1b2c3d4e5f60718
  cidrs: [10.0.0.0/16]
  routeTables:
  - id: rtb-0a000000000000001
    main: true
    tags: {Name: public, tier: public}
    routes: {0.0.0.0/0: igw-0aa11bb22cc33dd44}
  - id: rtb-0a000000000000002
    tags: {Name: private-a, tier: private}
    routes: {0.0.0.0/0: nat-0aa11bb22cc33dd44, 10.100.0.0/14: tgw-0aa11bb22cc33dd44}
  - id: rtb-0a000000000000003
    tags: {Name: private-b, tier: private}
    routes: {0.0.0.0/0: nat-0bb22cc33dd44ee55, 10.100.0.0/14: tgw-0aa11bb22cc33dd44}
- {id: vpc-0f1e2d3c4b5a69788, account: "111122223333", cidrs: [10.16.0.0/16]}
- {id: vpc-0c000000000000001, account: "777788889999", cidrs: [10.32.0.0/16]}
- {id: vpc-0c000000000000002, account: "777788889999", cidrs: [10.33.0.0/16]}
