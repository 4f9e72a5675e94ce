"""The workings of `simulate`: the real function, run against the sandbox.

This is the one part of the sandbox that imports the function.
"""
