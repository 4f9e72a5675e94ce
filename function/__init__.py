"""Self-service AWS VPC peering, as a Crossplane composition function."""
