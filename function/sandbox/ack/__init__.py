"""A stand-in for ACK's EC2 controller (v1.20.0), with its unkind habits."""

from function.sandbox.ack.controller import Ack

__all__ = ["Ack"]
