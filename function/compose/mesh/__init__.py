"""The decisions of a PeeringMesh. It composes two VpcPeerings for each pair, and nothing else."""
