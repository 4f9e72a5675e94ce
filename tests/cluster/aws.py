"""The accounts and regions of the suite."""

from function.sandbox.cloud import Cloud
from tests.support.clock import WallClock

HOME = "444455556666"  # where ACK and the function run
PARTNER = "111122223333"
VENDOR = "777788889999"
ACCOUNTS = (HOME, PARTNER, VENDOR)

REGION = "us-west-2"
FAR_REGION = "us-east-1"

ACK_ROLE = "ack-ec2"
READER_ROLE = "vpc-peering-reader"
WRITER_ROLE = "vpc-peering-writer"


def new_cloud() -> Cloud:
    cloud = Cloud(WallClock())
    for account in ACCOUNTS:
        for role in (ACK_ROLE, READER_ROLE, WRITER_ROLE):
            cloud.add_role(account, role)
    return cloud
