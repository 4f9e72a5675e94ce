"""Run the server's own steps to their end, on an AWS in which each step is assumed to have worked.

Nothing here decides anything. It only hands them what their last answer would have caused.
"""
