"""AWS, Kubernetes, ACK and Crossplane in memory, for `simulate` and the tests.

The stand-ins share no logic with the function, so a mistake in one cannot hide in the other.
"""
