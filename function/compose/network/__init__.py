"""The decisions of a PeeringNetwork. Start at decide.py."""
