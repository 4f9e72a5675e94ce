"""AWS, Kubernetes, ACK and Crossplane in memory, for `simulate` and the tests.

Nothing here imports the function's own logic, so a mistake in one cannot hide in the other.
"""
