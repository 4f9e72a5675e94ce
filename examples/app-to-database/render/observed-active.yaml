# The XR's objects, once ACK shows the connection active.
# Written by: ./run python -m tests.examples.recording
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPCPeeringConnection
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc-peering-connection-0
    peering.fn.crossplane.io/connection: '{"mode":"requested","source":{"vpc":"vpc-0a1b2c3d4e5f60718","region":"us-west-2","account":"444455556666"},"peer":{"vpc":"vpc-0f1e2d3c4b5a69788","region":"us-west-2","account":"444455556666"},"state":"active","sole":true}'
    peering.fn.crossplane.io/findings: '{"networks":{"vpc-0a1b2c3d4e5f60718":"shop-vpc","vpc-0f1e2d3c4b5a69788":"orders-vpc"}}'
    peering.fn.crossplane.io/id: pcx-0711e40843aab5112
    peering.fn.crossplane.io/id-since: '1767225600'
    peering.fn.crossplane.io/owner: team-a/orders
    peering.fn.crossplane.io/route-request: '{"destinations":["10.16.0.0/16"],"selector":{},"serial":2,"changed":1767225603,"tables":["rtb-0a000000000000001"],"known":["10.16.0.0/16"],"writer":"Controller","routeSet":"vpc-peering-routes-a1e9a20d"}'
    services.k8s.aws/adopted: 'true'
    services.k8s.aws/deletion-policy: delete
    services.k8s.aws/read-only: 'false'
    services.k8s.aws/region: us-west-2
  labels:
    crossplane.io/composite: orders
    peering.fn.crossplane.io/source-vpc: vpc-0a1b2c3d4e5f60718
    peering.fn.crossplane.io/vpc-0a1b2c3d4e5f60718: 'true'
    peering.fn.crossplane.io/vpc-0f1e2d3c4b5a69788: 'true'
  name: orders-connection-0-312b06261a
  namespace: team-a
spec:
  acceptRequest: true
  peerOwnerID: '444455556666'
  peerRegion: us-west-2
  peerVPCID: vpc-0f1e2d3c4b5a69788
  tags:
  - key: Name
    value: team-a/orders
  - key: peering.fn.crossplane.io/owner
    value: function-vpc-peering/team-a/orders
  vpcID: vpc-0a1b2c3d4e5f60718
status:
  accepterVPCInfo:
    cidrBlock: 10.16.0.0/16
    cidrBlockSet:
    - cidrBlock: 10.16.0.0/16
    ownerID: '444455556666'
    peeringOptions:
      allowDNSResolutionFromRemoteVPC: false
      allowEgressFromLocalClassicLinkToRemoteVPC: false
      allowEgressFromLocalVPCToRemoteClassicLink: false
    region: us-west-2
    vpcID: vpc-0f1e2d3c4b5a69788
  ackResourceMetadata:
    ownerAccountID: '444455556666'
    region: us-west-2
  conditions:
  - lastTransitionTime: '2026-01-01T00:00:03Z'
    message: Resource synced successfully
    reason: ''
    status: 'True'
    type: ACK.ResourceSynced
  - lastTransitionTime: '2026-01-01T00:00:03Z'
    message: Resource synced successfully
    reason: ''
    status: 'True'
    type: Ready
  requesterVPCInfo:
    cidrBlock: 10.0.0.0/16
    cidrBlockSet:
    - cidrBlock: 10.0.0.0/16
    ownerID: '444455556666'
    peeringOptions:
      allowDNSResolutionFromRemoteVPC: false
      allowEgressFromLocalClassicLinkToRemoteVPC: false
      allowEgressFromLocalVPCToRemoteClassicLink: false
    region: us-west-2
    vpcID: vpc-0a1b2c3d4e5f60718
  status:
    code: active
    message: Active
  vpcPeeringConnectionID: pcx-0711e40843aab5112
---
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: PeeringGrant
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc-peering-grant-5c9af9d4
    grants.peering.fn.crossplane.io/held: '{"held":{"Z09F882EC251869057":{"at":1767225603.435,"account":"444455556666"}},"ownedAs":"6af91270-b1cf-4de9-a971-eb05a009f8fb"}'
    peering.fn.crossplane.io/lingering: '{"changed":1767225603}'
    peering.fn.crossplane.io/owner: team-a/orders
  labels:
    crossplane.io/composite: orders
    peering.fn.crossplane.io/source-vpc: vpc-0a1b2c3d4e5f60718
    peering.fn.crossplane.io/vpc-0a1b2c3d4e5f60718: 'true'
    peering.fn.crossplane.io/vpc-0f1e2d3c4b5a69788: 'true'
  name: orders-grant-5c9af9d4-e6a7a577c6
  namespace: team-a
spec:
  accountId: '444455556666'
  connectionId: pcx-0711e40843aab5112
  isSource: true
  operatorName: function-vpc-peering
  other:
    accountId: '444455556666'
    region: us-west-2
    vpcId: vpc-0f1e2d3c4b5a69788
  previousClusterIds: []
  region: us-west-2
  rules: []
  rulesPerGroup: 60
  vpcId: vpc-0a1b2c3d4e5f60718
  zones:
  - accountId: '444455556666'
    entry: 0
    flow: db
    name: orders.internal
    peerCIDR: 10.16.1.0/24
    port: 5432
    protocol: tcp
    zoneId: Z09F882EC251869057
---
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: PeeringGrant
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc-peering-grant-e30644a8
    grants.peering.fn.crossplane.io/held: '{"held":{"sg-0f000000000000001 tcp 5432 10.0.1.0/24":{"at":1767225603.435}},"ownedAs":"3560b82b-5be2-4060-beda-9565b5c63f20"}'
    peering.fn.crossplane.io/lingering: '{"changed":1767225603}'
    peering.fn.crossplane.io/owner: team-a/orders
  labels:
    crossplane.io/composite: orders
    peering.fn.crossplane.io/source-vpc: vpc-0a1b2c3d4e5f60718
    peering.fn.crossplane.io/vpc-0a1b2c3d4e5f60718: 'true'
    peering.fn.crossplane.io/vpc-0f1e2d3c4b5a69788: 'true'
  name: orders-grant-e30644a8-b25e830a05
  namespace: team-a
spec:
  accountId: '444455556666'
  connectionId: pcx-0711e40843aab5112
  isSource: false
  operatorName: function-vpc-peering
  other:
    accountId: '444455556666'
    region: us-west-2
    vpcId: vpc-0a1b2c3d4e5f60718
  previousClusterIds: []
  region: us-west-2
  rules:
  - cidr: 10.0.1.0/24
    entry: 0
    flow: db
    groupId: sg-0f000000000000001
    peerCIDR: 10.16.1.0/24
    port: 5432
    protocol: tcp
  rulesPerGroup: 60
  vpcId: vpc-0f1e2d3c4b5a69788
  zones: []
---
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: PeeringRouteSet
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc-peering-routes-a1e9a20d
    peering.fn.crossplane.io/owner: team-a/orders
    peering.fn.crossplane.io/selection: '{"serial":2}'
    routes.peering.fn.crossplane.io/owned: '{"routes":[{"destinations":["10.16.0.0/16"],"routeTableIds":["rtb-0a000000000000001"]}],"addedAt":1767225603.435}'
  labels:
    crossplane.io/composite: orders
    peering.fn.crossplane.io/source-vpc: vpc-0a1b2c3d4e5f60718
  name: orders-routes-a1e9a20d-3b0730d462
  namespace: team-a
spec:
  accountId: '444455556666'
  connectionId: pcx-0711e40843aab5112
  deletionPolicy: Delete
  operatorName: function-vpc-peering
  region: us-west-2
  routes:
  - adopt: true
    destinations:
    - 10.16.0.0/16
    routeTableIds:
    - rtb-0a000000000000001
  routesPerTable: 500
  suspend: false
  vpcId: vpc-0a1b2c3d4e5f60718
---
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc-peering-peer-side
    peering.fn.crossplane.io/owner: team-a/orders
  labels:
    crossplane.io/composite: orders
  name: orders-peer-side-b3215b8c8d
  namespace: team-a
spec:
  peerRegion: us-west-2
  peerVpcId: vpc-0a1b2c3d4e5f60718
  region: us-west-2
  role: Accepter
  sourceVpcId: vpc-0f1e2d3c4b5a69788
