# The XR's objects, once ACK shows the connection active.
# Written by: ./run python -m tests.examples.recording
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPCPeeringConnection
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc-peering-connection-0
    peering.fn.crossplane.io/connection: '{"mode":"requested","source":{"vpc":"vpc-0c000000000000001","region":"us-west-2","account":"444455556666"},"peer":{"vpc":"vpc-0a1b2c3d4e5f60718","region":"us-west-2","account":"444455556666"},"state":"active","sole":true}'
    peering.fn.crossplane.io/findings: '{"networks":{"vpc-0c000000000000001":"spoke-a","vpc-0a1b2c3d4e5f60718":"hub"}}'
    peering.fn.crossplane.io/id: pcx-020e99a989841745c
    peering.fn.crossplane.io/id-since: '1767225600'
    peering.fn.crossplane.io/owner: team-a/hub
    peering.fn.crossplane.io/route-request: '{"destinations":["10.0.0.0/16"],"selector":{},"serial":1,"changed":1767225600,"tables":["rtb-00cb3f87c25cefee2","rtb-0a43b39bcd597b72e"],"known":["10.0.0.0/16"],"writer":"Controller","routeSet":"vpc-peering-routes-a1e9a20d"}'
    services.k8s.aws/adopted: 'true'
    services.k8s.aws/deletion-policy: delete
    services.k8s.aws/read-only: 'false'
    services.k8s.aws/region: us-west-2
  labels:
    crossplane.io/composite: hub
    peering.fn.crossplane.io/source-vpc: vpc-0c000000000000001
    peering.fn.crossplane.io/vpc-0a1b2c3d4e5f60718: 'true'
    peering.fn.crossplane.io/vpc-0c000000000000001: 'true'
  name: hub-connection-0-25d544a0e8
  namespace: team-a
spec:
  acceptRequest: true
  peerOwnerID: '444455556666'
  peerRegion: us-west-2
  peerVPCID: vpc-0a1b2c3d4e5f60718
  tags:
  - key: Name
    value: team-a/hub
  - key: peering.fn.crossplane.io/owner
    value: function-vpc-peering/team-a/hub
  vpcID: vpc-0c000000000000001
status:
  accepterVPCInfo:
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
    cidrBlock: 10.1.0.0/16
    cidrBlockSet:
    - cidrBlock: 10.1.0.0/16
    ownerID: '444455556666'
    peeringOptions:
      allowDNSResolutionFromRemoteVPC: false
      allowEgressFromLocalClassicLinkToRemoteVPC: false
      allowEgressFromLocalVPCToRemoteClassicLink: false
    region: us-west-2
    vpcID: vpc-0c000000000000001
  status:
    code: active
    message: Active
  vpcPeeringConnectionID: pcx-020e99a989841745c
---
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: PeeringRouteSet
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc-peering-routes-a1e9a20d
    peering.fn.crossplane.io/owner: team-a/hub
    peering.fn.crossplane.io/selection: '{"serial":1}'
    routes.peering.fn.crossplane.io/owned: '{"routes":[{"destinations":["10.0.0.0/16"],"routeTableIds":["rtb-00cb3f87c25cefee2","rtb-0a43b39bcd597b72e"]}],"addedAt":1767225603.814}'
  labels:
    crossplane.io/composite: hub
    peering.fn.crossplane.io/source-vpc: vpc-0c000000000000001
  name: hub-routes-a1e9a20d-d8b20be9e6
  namespace: team-a
spec:
  accountId: '444455556666'
  connectionId: pcx-020e99a989841745c
  deletionPolicy: Delete
  operatorName: function-vpc-peering
  region: us-west-2
  routes:
  - adopt: true
    destinations:
    - 10.0.0.0/16
    routeTableIds:
    - rtb-00cb3f87c25cefee2
    - rtb-0a43b39bcd597b72e
  routesPerTable: 500
  suspend: false
  vpcId: vpc-0c000000000000001
---
apiVersion: peering.fn.crossplane.io/v1alpha1
kind: VpcPeering
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc-peering-peer-side
    peering.fn.crossplane.io/owner: team-a/hub
  labels:
    crossplane.io/composite: hub
  name: hub-peer-side-2cb066cbf5
  namespace: team-a
spec:
  peerCIDRs:
  - 10.1.0.0/16
  peerRegion: us-west-2
  peerVpcId: vpc-0c000000000000001
  region: us-west-2
  role: Accepter
  sourceVpcId: vpc-0a1b2c3d4e5f60718
