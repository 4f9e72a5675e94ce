# What docs/eks-tenants.md takes to be in AWS, before team-a's pods have a group.
vpcs:
- id: vpc-0a1b2c3d4e5f60718
  cidrs: [10.0.0.0/16]
  tags: {Name: eks}
  routeTables:
  - id: rtb-0a000000000000001
    main: true
    subnets:
    - {id: subnet-0a000000000000001, cidr: 10.0.1.0/24}
  securityGroups:
  - id: sg-0a000000000000001
  - id: sg-0a00000000000000a
  - id: sg-0a00000000000000b
  nodes:
  - address: 10.0.1.10
    securityGroups: [sg-0a000000000000001]
    pods: [10.0.1.22]
    branchPods: {10.0.1.32: [sg-0a00000000000000b]}
- id: vpc-0f1e2d3c4b5a69788
  cidrs: [10.16.0.0/16]
  tags: {Name: orders}
  routeTables:
  - id: rtb-0f000000000000001
    main: true
    subnets:
    - {id: subnet-0f000000000000001, cidr: 10.16.1.0/24}
  securityGroups:
  - id: sg-0f000000000000001
    tags: {peering.fn.crossplane.io/grants: allowed}
  - id: sg-0f000000000000002
    inbound: [{cidr: 10.0.0.0/8, port: 6379}]
  interfaces:
  - {subnet: subnet-0f000000000000001, addresses: [10.16.1.5], securityGroups: [sg-0f000000000000001]}
  - {subnet: subnet-0f000000000000001, addresses: [10.16.1.6], securityGroups: [sg-0f000000000000002]}
zones:
- name: orders.internal
  vpcs: [vpc-0f1e2d3c4b5a69788]
  records:
  - {name: db.orders.internal, addresses: [10.16.1.5]}
