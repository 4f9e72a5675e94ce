"""Tests against a real Kubernetes API server on loopback. `conftest.py` describes the set-up."""
