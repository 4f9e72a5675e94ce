# What the task pages take to be in AWS, as a world file of `simulate`.
namespaces: {team-data: "111122223333", network-data: "111122223333"}
vpcs:
- id: vpc-0a1b2c3d4e5f60718
  cidrs: [10.0.0.0/16]
  tags: {Name: apps}
  routeTables:
  - id: rtb-0a000000000000001
    main: true
    tags: {tier: public}
    routes: {0.0.0.0/0: igw-0aa11bb22cc33dd44}
  - id: rtb-0a000000000000002
    tags: {tier: private}
    routes: {0.0.0.0/0: nat-0aa11bb22cc33dd44}
    subnets:
    - {id: subnet-0a000000000000001, cidr: 10.0.1.0/24, tags: {tier: private}}
  securityGroups:
  - id: sg-0a000000000000001
  interfaces:
  - {subnet: subnet-0a000000000000001, addresses: [10.0.1.5], securityGroups: [sg-0a000000000000001]}
- id: vpc-0f1e2d3c4b5a69788
  account: "111122223333"
  region: us-east-1
  cidrs: [10.16.0.0/16]
  tags: {Name: orders, env: prod}
  routeTables:
  - id: rtb-0f000000000000001
    main: true
    subnets:
    - {id: subnet-0f000000000000001, cidr: 10.16.1.0/24}
  securityGroups:
  - id: sg-0f000000000000001
    inbound: [{cidr: 10.16.0.0/16, port: 5432}]
  networkAcls:
  - id: acl-0f000000000000001
    subnets: [subnet-0f000000000000001]
    inbound: [{number: 100, action: allow, cidr: 10.0.0.0/8}]
    outbound: [{number: 100, action: allow, cidr: 10.16.0.0/16}]
  interfaces:
  - {subnet: subnet-0f000000000000001, addresses: [10.16.1.5], securityGroups: [sg-0f000000000000001]}
- id: vpc-0c000000000000001
  account: "111122223333"
  region: us-east-1
  cidrs: [10.17.0.0/16]
  tags: {Name: billing, env: prod}
- id: vpc-0c000000000000002
  cidrs: [10.32.0.0/16]
  tags: {Name: cache-blue, env: prod}
  routeTables:
  - {id: rtb-0c000000000000001, main: true}
  - {id: rtb-0c000000000000002, tags: {tier: private}}
- id: vpc-0d000000000000001
  account: "999900001111"
  cidrs: [192.168.248.0/21]
  routeTables:
  - {id: rtb-0d000000000000001, main: true}
zones:
- id: Z0123456789ABCDEFGHIJ
  name: orders.internal
  vpcs: [vpc-0f1e2d3c4b5a69788]
  records:
  - {name: db.orders.internal, addresses: [10.16.1.5]}
