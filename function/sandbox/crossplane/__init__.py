"""A stand-in for Crossplane v2's reconcilers of composite resources and claims."""

from function.sandbox.crossplane.controller import FUNCTION, Crossplane
from function.sandbox.crossplane.pipeline import Function
from function.sandbox.crossplane.status import Event

__all__ = ["FUNCTION", "Crossplane", "Event", "Function"]
