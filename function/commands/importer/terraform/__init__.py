"""Taking peerings over from Terraform: what its state holds, and what it must forget."""
