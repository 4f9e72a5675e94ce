# What the function asks Crossplane for.
# Written by: ./run python -m tests.examples.recording
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPC
metadata:
  annotations:
    services.k8s.aws/region: us-west-2
  name: app
  namespace: team-a
spec:
  cidrBlocks:
  - 10.0.0.0/16
  enableDNSHostnames: true
  enableDNSSupport: true
status:
  ackResourceMetadata:
    ownerAccountID: '444455556666'
    region: us-west-2
  cidrBlockAssociationSet:
  - associationID: vpc-cidr-assoc-0df534154a4fba20f
    cidrBlock: 10.0.0.0/16
    cidrBlockState:
      state: associated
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
  state: available
  vpcID: vpc-00cb3f87c25cefee2
