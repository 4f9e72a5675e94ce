"""A world that is made up to fit the manifests."""
