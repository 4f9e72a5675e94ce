"""The benchmark: `./run python -m tests.bench`. docs/performance.md gives its method."""
