"""Print how long a borrowed table is writable. The suite does not collect this file; name it:

./run pytest tests/cluster/measure_window.py

AWS is the sandbox's, on loopback, so EC2's own latency comes on top.
"""

import statistics

import pytest

from tests.cluster.stage import PEER, eventually
from tests.cluster.windows import Windows


@pytest.mark.parametrize(("governed", "tables", "rounds"), [(False, 1, 20), (True, 12, 4)])
def test_window_length(cluster, capsys, governed, tables, rounds):
    for _ in range(tables - 1):
        cluster.cloud.add_table(cluster.vpc)
    network = cluster.network() if governed else None
    namespace = network.document["spec"]["ackNamespace"] if network else cluster.namespace
    peering = cluster.live(manageRoutes=False)

    with Windows(cluster.kube, namespace) as windows:
        for done in range(1, rounds + 1):
            adding = done % 2 == 1
            peering.edit(manageRoutes=adding)
            eventually(lambda done=done: len(windows.lengths) >= done * tables, "the windows")
            routes = {PEER: peering.id} if adding else {}
            assert list(cluster.routes().values()) == [routes] * tables

    breaker = (network or peering).reason("Responsive")
    with capsys.disabled():
        print(
            f"\n{'network' if governed else 'lone peering'}, {tables} table(s):"
            f" {len(windows.lengths)} windows, median {statistics.median(windows.lengths):.2f} s,"
            f" maximum {max(windows.lengths):.2f} s; Crossplane's circuit breaker: {breaker}"
        )
