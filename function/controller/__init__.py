"""The route controller, which carries out PeeringRouteSets one route at a time.

decide.py, ownership.py and additions.py are pure. reconciler.py acts on what they decide.
"""
