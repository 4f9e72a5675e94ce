# The XR's objects, once ACK has given each its ID.
# Written by: ./run python -m tests.examples.recording
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPCPeeringConnection
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc-peering-connection-0
    peering.fn.crossplane.io/connection: '{"mode":"requested","source":{"vpc":"vpc-0a1b2c3d4e5f60718","region":"us-west-2","account":"444455556666"},"peer":{"vpc":"vpc-0f1e2d3c4b5a69788","region":"us-west-2","account":"111122223333"}}'
    peering.fn.crossplane.io/findings: '{"networks":{"vpc-0a1b2c3d4e5f60718":"prod"}}'
    peering.fn.crossplane.io/owner: team-a/orders-db
    peering.fn.crossplane.io/route-request: '{"destinations":["10.16.0.0/16"],"selector":{},"serial":1,"changed":1767225600,"tables":["rtb-0a000000000000002","rtb-0a000000000000003"],"writer":"Controller"}'
    services.k8s.aws/deletion-policy: retain
    services.k8s.aws/read-only: 'false'
    services.k8s.aws/region: us-west-2
  labels:
    crossplane.io/composite: orders-db
    peering.fn.crossplane.io/source-vpc: vpc-0a1b2c3d4e5f60718
    peering.fn.crossplane.io/vpc-0a1b2c3d4e5f60718: 'true'
    peering.fn.crossplane.io/vpc-0f1e2d3c4b5a69788: 'true'
  name: orders-db-connection-0-fe4c9f817b
  namespace: team-a
spec:
  acceptRequest: false
  peerOwnerID: '111122223333'
  peerRegion: us-west-2
  peerVPCID: vpc-0f1e2d3c4b5a69788
  tags:
  - key: Name
    value: team-a/orders-db
  - key: peering.fn.crossplane.io/owner
    value: function-vpc-peering/team-a/orders-db
  vpcID: vpc-0a1b2c3d4e5f60718
status:
  accepterVPCInfo:
    ownerID: '111122223333'
    region: us-west-2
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
    code: pending-acceptance
    message: Pending Acceptance by 111122223333
  vpcPeeringConnectionID: pcx-014569fda11cb7237
