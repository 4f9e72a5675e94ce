"""Two VPCs, and their snapshot."""

import pytest

from tests.commands.snapshot.folders import take
from tests.commands.two_vpcs import NAME, PORT, SERVER, SOURCE, TwoVpcs
from tests.support.world import OTHER, REGION


@pytest.fixture
def vpcs(shell):
    """A flow by name that gets through, and needs a zone and a prefix list to."""
    vpcs = TwoVpcs(shell, admits=False)
    cloud = vpcs.cloud
    cloud.allow(vpcs.server.group, cloud.add_prefix_list(OTHER, REGION, [SOURCE]), PORT)
    cloud.add_zone("orders.internal", [vpcs.server.vpc, vpcs.client.vpc], {NAME: SERVER})
    cloud.set_tag(vpcs.client.vpc, "Name", "Zürich")
    for end in (vpcs.client, vpcs.server):
        cloud.set_dns(end.vpc, hostnames=True)
    return vpcs


@pytest.fixture
def folder(vpcs, tmp_path):
    return take(vpcs, tmp_path / "saved")
