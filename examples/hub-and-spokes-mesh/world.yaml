# For `simulate` only. Three VPCs have the tag, and the last one does not.
vpcs:
- id: vpc-0a1b2c3d4e5f60718
  cidrs: [10.0.0.0/16]
- id: vpc-0c000000000000001
  cidrs: [10.1.0.0/16]
  tags: {peers-with: shared-services}
- id: vpc-0c000000000000002
  cidrs: [10.2.0.0/16]
  tags: {peers-with: shared-services}
- id: vpc-0c000000000000003
  cidrs: [10.3.0.0/16]
  tags: {peers-with: shared-services}
- id: vpc-0c000000000000004
  cidrs: [10.4.0.0/16]
