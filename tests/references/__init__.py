"""Writes the tables of the reference pages from the code: `python -m tests.references`.

A page's prose is its own. What stands between `<!--generated:NAME-->` and `<!--/generated-->` is
replaced with the block of that name, from the module of that page.
"""
