# The XR's objects, once ACK shows the connection active.
# Written by: ./run python -m tests.examples.recording
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPCPeeringConnection
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc-peering-connection-0
    peering.fn.crossplane.io/connection: '{"mode":"requested","source":{"vpc":"vpc-0a1b2c3d4e5f60718","region":"us-west-2","account":"444455556666"},"peer":{"vpc":"vpc-0f1e2d3c4b5a69788","region":"us-west-2","account":"444455556666"},"state":"active","sole":true}'
    peering.fn.crossplane.io/findings: '{"podRanges":{"cidrs":["100.64.0.0/16"]},"networks":{"vpc-0a1b2c3d4e5f60718":"eks-vpc","vpc-0f1e2d3c4b5a69788":"data-vpc"}}'
    peering.fn.crossplane.io/id: pcx-0937fe99faa4fd21a
    peering.fn.crossplane.io/id-since: '1767225600'
    peering.fn.crossplane.io/owner: team-a/data
    peering.fn.crossplane.io/route-request: '{"destinations":["10.16.0.0/16"],"selector":{},"serial":2,"changed":1767225603,"tables":["rtb-0a000000000000001"],"known":["10.16.0.0/16"],"writer":"Controller","routeSet":"vpc-peering-routes-a1e9a20d"}'
    services.k8s.aws/adopted: 'true'
    services.k8s.aws/deletion-policy: delete
    services.k8s.aws/read-only: 'false'
    services.k8s.aws/region: us-west-2
  labels:
    crossplane.io/composite: data
    peering.fn.crossplane.io/source-vpc: vpc-0a1b2c3d4e5f60718
    peering.fn.crossplane.io/vpc-0a1b2c3d4e5f60718: 'true'
    peering.fn.crossplane.io/vpc-0f1e2d3c4b5a69788: 'true'
  name: data-connection-0-97a8e98e80
  namespace: team-a
spec:
  acceptRequest: true
  peerOwnerID: '444455556666'
  peerRegion: us-west-2
  peerVPCID: vpc-0f1e2d3c4b5a69788
  tags:
  - key: Name
    value: team-a/data
  - key: peering.fn.crossplane.io/owner
    value: function-vpc-peering/team-a/data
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
    - cidrBlock: 100.64.0.0/16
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
  vpcPeeringConnectionID: pcx-0937fe99faa4fd21a
---
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: PeeringRouteSet
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc-peering-routes-a1e9a20d
    peering.fn.crossplane.io/owner: team-a/data
    peering.fn.crossplane.io/selection: '{"serial":2}'
    routes.peering.fn.crossplane.io/owned: '{"routes":[{"destinations":["10.16.0.0/16"],"routeTableIds":["rtb-0a000000000000001"]}],"addedAt":1767225603.911}'
  labels:
    crossplane.io/composite: data
    peering.fn.crossplane.io/source-vpc: vpc-0a1b2c3d4e5f60718
  name: data-routes-a1e9a20d-5b490d3aa0
  namespace: team-a
spec:
  accountId: '444455556666'
  connectionId: pcx-0937fe99faa4fd21a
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
    peering.fn.crossplane.io/owner: team-a/data
  labels:
    crossplane.io/composite: data
  name: data-peer-side-e91416d38b
  namespace: team-a
spec:
  peerCIDRs:
  - 10.0.0.0/16
  peerRegion: us-west-2
  peerVpcId: vpc-0a1b2c3d4e5f60718
  region: us-west-2
  role: Accepter
  sourceVpcId: vpc-0f1e2d3c4b5a69788
