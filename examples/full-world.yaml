# Every field of a world file, which tells `simulate --world` what is in AWS at the start.
# A VPC needs only id and cidrs, and a connection only its two ends. As in AWS, each VPC has a
# default security group, and a default network ACL that allows everything.
account: "444455556666"            # the function's account; the default for VPCs and namespaces
region: us-west-2                  # the default for VPCs, the function and ACK
namespaces:                        # the account that ACK uses for a namespace; the function may read it
  team-data: "111122223333"
readable: ["777788889999"]         # other accounts that the function may read, and that grants may change
settings:                          # the function's settings, spelled as in a Composition's Input
  requireNetwork: false            # the default here; the install sets true
vpcs:
- id: vpc-0a1b2c3d4e5f60718
  cidrs: [10.0.0.0/16, "2600:1f14::/56"]
  tags: {Name: shop}
  podCIDR: 100.96.0.0/16           # for 100 steps, another tool adds and deletes routes to nodes in this range
  targets: [tgw-0aa11bb22cc33dd44] # route targets that exist, besides those that the routes below name
  prefixLists:
    pl-0123456789abcdef0: [198.51.100.0/24]
  routeTables:                     # a VPC has a main table even if none is listed
  - id: rtb-0a000000000000001
    main: true
    tags: {tier: private}
    routes: {0.0.0.0/0: nat-0aa11bb22cc33dd44}
    subnets:
    - {id: subnet-0a000000000000001, tags: {zone: a}}  # with no cidr, it gets a free /28
    - {id: subnet-0a000000000000002, cidr: 10.0.1.0/24, ipv6CIDR: "2600:1f14::/64"}
    gatewayEndpoints: [s3]
  dnsSupport: true                 # both are on by default
  dnsHostnames: true
  securityGroups:
  - id: sg-0a000000000000001
    tags: {team: orders}
    inbound:                       # each rule has one of cidr, prefixList and group
    - {cidr: 10.16.0.0/16, port: 5432}  # protocol: tcp with a port, else all; or udp, icmp or icmpv6
    - {prefixList: pl-0123456789abcdef0, protocol: udp, port: 8000-8100}
    - {group: sg-0a000000000000001}  # one of another VPC needs an active connection
    outbound: []                   # if you leave this out, all traffic may go out
    alsoIn: [vpc-0c000000000000001]  # other VPCs that the group is associated with
  networkAcls:                     # each denies what its entries do not allow
  - id: acl-0a000000000000001
    subnets: [subnet-0a000000000000002]
    inbound:
    - {number: 90, action: deny, cidr: 0.0.0.0/0, protocol: icmp}
    - {number: 100, action: allow, cidr: 10.0.0.0/8}
    outbound:
    - {number: 100, action: allow, cidr: 10.0.0.0/8, port: 1024-65535}
  interfaces:
  - id: eni-0a000000000000001
    subnet: subnet-0a000000000000002
    addresses: [10.0.1.5, "2600:1f14::5"]
    securityGroups: [sg-0a000000000000001]  # default: the VPC's default group
    publicAddress: 203.0.113.5
    instance: i-0a000000000000001  # an instance's first interface is its primary one
  nodes:                           # of EKS; each address tells its subnet
  - id: i-0a000000000000002
    address: 10.0.1.10
    securityGroups: [sg-0a000000000000001]
    pods: [10.0.1.11, 10.0.1.12]   # on one of the CNI's interfaces in each subnet
    podSecurityGroups: [sg-0a000000000000001]        # of those interfaces; default: the node's
    branchPods: {10.0.1.13: [sg-0a000000000000001]}  # pods with groups of their own
  services:                        # the name tells the kind; each gets the interfaces and replies that AWS would make
  - name: orders-1.c0a1b2c3d4e5.us-west-2.rds.amazonaws.com
    subnets: &subnets [subnet-0a000000000000002]
    securityGroups: [sg-0a000000000000001]  # default: the VPC's default group, and none for an NLB
    addresses: [10.0.1.21]         # an interface for each; default: one in each subnet, or a database's or cache's first
    port: 5432                     # a database with none listens on any
    public: false
    cluster: orders
  # Aurora, also with cluster-ro-, or with cluster-custom- and a cluster.
  - {name: carts.cluster-c0a1b2c3d4e5.us-west-2.rds.amazonaws.com, port: 5432, subnets: *subnets}
  # RDS Proxy, for postgresql (the default), mysql or sqlserver, and an additional endpoint.
  - {name: pool.proxy-c0a1b2c3d4e5.us-west-2.rds.amazonaws.com, engine: mysql, subnets: *subnets}
  - {name: reads.endpoint.proxy-c0a1b2c3d4e5.us-west-2.rds.amazonaws.com, proxy: pool, subnets: *subnets}
  - {name: sales.c0a1b2c3d4e5.us-west-2.redshift.amazonaws.com, subnets: *subnets}  # its port is 5439 by default
  - {name: sessions.a1b2c3.0001.usw2.cache.amazonaws.com, subnets: *subnets}
  # MSK needs a cluster if that cluster's name has hyphens.
  - {name: b-1.events.a1b2c3.c4.kafka.us-west-2.amazonaws.com, subnets: *subnets}
  - {name: vpc-search-a1b2c3d4e5f6g7h2i3j4k5l6m7.us-west-2.es.amazonaws.com, subnets: *subnets}
  - {name: fs-0a1b2c3d.efs.us-west-2.amazonaws.com, subnets: *subnets}
  - name: 0A1B2C3D4E5F60718293A4B5C6D7E8F9.gr7.us-west-2.eks.amazonaws.com
    subnets: *subnets
    cluster: prod                  # required
    privateAccess: true
    serviceCIDR: 172.20.0.0/16
  - name: vpce-0a1b2c3d4e5f60718-a1b2c3d4.sts.us-west-2.vpce.amazonaws.com
    subnets: *subnets
    privateDNS: sts.us-west-2.amazonaws.com
  - name: ingest-0d00000000000002.elb.us-west-2.amazonaws.com  # an NLB
    subnets: *subnets
    listeners:
    - port: 9000                   # the only field that a listener needs
      protocol: tcp                # the default, or HTTP(S) for an ALB
      targets: [i-0a000000000000001]  # instances or addresses, all healthy
      targetPort: 9001
      preserveClientIP: true       # the default for instances and for UDP
  # An ALB. Without "internal-" it faces the internet. A Classic one has the same form, so it gives its kind.
  - {name: internal-a-1.us-west-2.elb.amazonaws.com, listeners: [{port: 443}], subnets: *subnets}
  - {name: internal-old-2.us-west-2.elb.amazonaws.com, kind: classic, listeners: [{port: 80}], subnets: *subnets}
  databases:                       # RDS instances, whose endpoint may be any name
  - endpoint: orders.c0a1b2c3d4e5.us-west-2.rds.amazonaws.com
    subnets: [subnet-0a000000000000002]
    securityGroups: [sg-0a000000000000001]
    public: false
    port: 5432
- {id: vpc-0f1e2d3c4b5a69788, account: "111122223333", region: us-west-2, cidrs: [10.16.0.0/16]}
- {id: vpc-0c000000000000001, cidrs: [10.32.0.0/16]}
connections:
- id: pcx-0123456789abcdef0
  requester: vpc-0a1b2c3d4e5f60718
  accepter: vpc-0c000000000000001
  state: active                    # or pending-acceptance
zones:                             # private hosted zones
- id: Z0123456789ABCDEFGHIJ
  name: orders.internal
  account: "444455556666"          # default: the account of the first VPC
  vpcs: [vpc-0a1b2c3d4e5f60718]
  records:                         # each has one of addresses, cname and alias
  - {name: api.orders.internal, addresses: [10.0.1.5]}
  - {name: "*.orders.internal", cname: api.orders.internal}
  - {name: lb.orders.internal, alias: internal-a-1.us-west-2.elb.amazonaws.com}
  - {name: db.orders.internal, addresses: [10.0.1.5], secondary: {addresses: [10.0.1.10]}}  # failover
