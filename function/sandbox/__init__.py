"""AWS, Kubernetes, ACK and Crossplane in memory, for `simulate` and the tests.

Only `simulation`, which runs the function, imports any of it. The stand-ins share no logic with
the planner, so a mistake in one cannot hide in the other.
"""
