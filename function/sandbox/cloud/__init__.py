"""An in-memory model of EC2's VPC networking, for many accounts and regions."""

from function.sandbox.cloud.faults import Fault
from function.sandbox.cloud.model import AwsError, Caller, Quotas
from function.sandbox.cloud.owner import Cloud
from function.sandbox.cloud.service import Call

__all__ = ["AwsError", "Call", "Caller", "Cloud", "Fault", "Quotas"]
