"""The decisions of a VpcPeering. Start at decide.py."""
