apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-vpc-peering  # The Compositions call it by this name.
spec:
  package: registry.example.com/function-vpc-peering:v0.2.0  # EDIT: where you pushed it.
  runtimeConfigRef:
    name: function-vpc-peering
