# The XR's objects, once ACK has given each its ID.
# Written by: ./run python -m tests.examples.recording
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPCPeeringConnection
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc-peering-connection-0
    peering.fn.crossplane.io/connection: '{"mode":"requested","source":{"vpc":"vpc-0a1b2c3d4e5f60718","region":"us-west-2","account":"444455556666"},"peer":{"vpc":"vpc-0f1e2d3c4b5a69788","region":"eu-west-1","account":"111122223333"}}'
    peering.fn.crossplane.io/findings: '{"networks":{"vpc-0a1b2c3d4e5f60718":"shop","vpc-0f1e2d3c4b5a69788":"data"}}'
    peering.fn.crossplane.io/owner: team-a/to-data
    peering.fn.crossplane.io/route-request: '{"destinations":["172.21.0.0/16"],"selector":{},"serial":1,"changed":1767225600,"tables":["rtb-00cb3f87c25cefee2","rtb-098e0bea3795ac502"],"writer":"Controller"}'
    services.k8s.aws/deletion-policy: retain
    services.k8s.aws/read-only: 'false'
    services.k8s.aws/region: us-west-2
  labels:
    crossplane.io/composite: to-data
    peering.fn.crossplane.io/source-vpc: vpc-0a1b2c3d4e5f60718
    peering.fn.crossplane.io/vpc-0a1b2c3d4e5f60718: 'true'
    peering.fn.crossplane.io/vpc-0f1e2d3c4b5a69788: 'true'
  name: to-data-connection-0-59e53b1089
  namespace: team-a
spec:
  acceptRequest: false
  peerOwnerID: '111122223333'
  peerRegion: eu-west-1
  peerVPCID: vpc-0f1e2d3c4b5a69788
  tags:
  - key: Name
    value: team-a/to-data
  - key: peering.fn.crossplane.io/owner
    value: function-vpc-peering/team-a/to-data
  vpcID: vpc-0a1b2c3d4e5f60718
status:
  accepterVPCInfo:
    ownerID: '111122223333'
    region: eu-west-1
    vpcID: vpc-0f1e2d3c4b5a69788
  ackResourceMetadata:
    ownerAccountID: '444455556666'
    region: us-west-2
  conditions:
  - lastTransitionTime: '2026-01-01T00:00:00Z'
    status: 'False'
    type: ACK.ResourceSynced
  - lastTransitionTime: '2026-01-01T00:00:00Z'
    status: 'False'
    type: Ready
  expirationTime: '2026-01-08T00:00:00Z'
  requesterVPCInfo:
    cidrBlock: 172.20.0.0/16
    cidrBlockSet:
    - cidrBlock: 172.20.0.0/16
    ownerID: '444455556666'
    peeringOptions:
      allowDNSResolutionFromRemoteVPC: false
      allowEgressFromLocalClassicLinkToRemoteVPC: false
      allowEgressFromLocalVPCToRemoteClassicLink: false
    region: us-west-2
    vpcID: vpc-0a1b2c3d4e5f60718
  status:
    code: pending-acceptance
    message: Pending Acceptance by 111122223333
  vpcPeeringConnectionID: pcx-09f882ec251869057
