# The XR's objects, once ACK shows the connection active.
# Written by: ./run python -m tests.examples.recording
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: RouteTable
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc-peering-table-analytics
    peering.fn.crossplane.io/owner: team-a/warehouse
    services.k8s.aws/deletion-policy: delete
    services.k8s.aws/read-only: 'false'
    services.k8s.aws/region: us-west-2
  labels:
    crossplane.io/composite: warehouse
    peering.fn.crossplane.io/source-vpc: vpc-0a1b2c3d4e5f60718
  name: warehouse-analytics
  namespace: team-a
spec:
  routes: []
  tags:
  - key: Name
    value: team-a/warehouse-analytics
  - key: peering.fn.crossplane.io/owner
    value: function-vpc-peering/team-a/warehouse
  - key: peering.fn.crossplane.io/table
    value: analytics
  vpcID: vpc-0a1b2c3d4e5f60718
status:
  ackResourceMetadata:
    ownerAccountID: '444455556666'
    region: us-west-2
  conditions:
  - lastTransitionTime: '2026-01-01T00:00:00Z'
    message: Resource synced successfully
    reason: ''
    status: 'True'
    type: ACK.ResourceSynced
  - lastTransitionTime: '2026-01-01T00:00:00Z'
    message: Resource synced successfully
    reason: ''
    status: 'True'
    type: Ready
  ownerID: '444455556666'
  routeStatuses:
  - destinationCIDRBlock: 10.0.0.0/16
    gatewayID: local
    origin: CreateRouteTable
    state: active
  routeTableID: rtb-03012c879f6f59e80
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPCPeeringConnection
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc-peering-connection-0
    peering.fn.crossplane.io/connection: '{"mode":"existing","source":{"vpc":"vpc-0a1b2c3d4e5f60718","region":"us-west-2","account":"444455556666"},"peer":{"vpc":"vpc-0343551a81e6c1130","region":"us-west-2","account":"444455556666"}}'
    peering.fn.crossplane.io/owner: team-a/warehouse
    peering.fn.crossplane.io/route-request: '{"destinations":["10.1.0.0/16"],"serial":1,"changed":1767225600,"known":["10.1.0.0/16"],"writer":"Controller"}'
    services.k8s.aws/adopted: 'true'
    services.k8s.aws/adoption-fields: '{"vpcPeeringConnectionID": "pcx-0123456789abcdef0"}'
    services.k8s.aws/adoption-policy: adopt
    services.k8s.aws/deletion-policy: retain
    services.k8s.aws/read-only: 'true'
    services.k8s.aws/region: us-west-2
  labels:
    crossplane.io/composite: warehouse
    peering.fn.crossplane.io/source-vpc: vpc-0a1b2c3d4e5f60718
    peering.fn.crossplane.io/vpc-0343551a81e6c1130: 'true'
    peering.fn.crossplane.io/vpc-0a1b2c3d4e5f60718: 'true'
  name: warehouse-connection-0-5cff4a3d65
  namespace: team-a
spec:
  acceptRequest: true
  tags: []
  vpcID: vpc-0a1b2c3d4e5f60718
status:
  accepterVPCInfo:
    cidrBlock: 10.1.0.0/16
    cidrBlockSet:
    - cidrBlock: 10.1.0.0/16
    ownerID: '444455556666'
    peeringOptions:
      allowDNSResolutionFromRemoteVPC: false
      allowEgressFromLocalClassicLinkToRemoteVPC: false
      allowEgressFromLocalVPCToRemoteClassicLink: false
    region: us-west-2
    vpcID: vpc-0343551a81e6c1130
  ackResourceMetadata:
    ownerAccountID: '444455556666'
    region: us-west-2
  conditions:
  - lastTransitionTime: '2026-01-01T00:00:00Z'
    message: Resource synced successfully
    reason: ''
    status: 'True'
    type: ACK.ResourceSynced
  - lastTransitionTime: '2026-01-01T00:00:00Z'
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
  vpcPeeringConnectionID: pcx-0123456789abcdef0
