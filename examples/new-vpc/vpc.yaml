# Plain ACK objects: a VPC, and a subnet for each of the tables in peering.yaml.
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPC
metadata:
  name: app
  namespace: team-a
  annotations:
    services.k8s.aws/region: us-west-2
spec:
  cidrBlocks: [10.0.0.0/16]
  enableDNSSupport: true
  enableDNSHostnames: true
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: Subnet
metadata:
  name: app-private-a
  namespace: team-a
  annotations:
    services.k8s.aws/region: us-west-2
spec:
  vpcRef:
    from: {name: app}
  availabilityZone: us-west-2a
  cidrBlock: 10.0.1.0/24
  routeTableRefs:
  - from: {name: app-private-a}
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: Subnet
metadata:
  name: app-private-b
  namespace: team-a
  annotations:
    services.k8s.aws/region: us-west-2
spec:
  vpcRef:
    from: {name: app}
  availabilityZone: us-west-2b
  cidrBlock: 10.0.2.0/24
  routeTableRefs:
  - from: {name: app-private-b}
