"""Read what earlier versions stored. Each migration goes one way, and changes nothing in AWS."""
