"""The health checks, which must tell a stuck loop from an API server that is out of reach."""

import contextlib
import http.client
import socket

import pytest

from function.controller import cluster, process


class Kube:
    reachable = True

    def listed(self, kind):
        if not self.reachable:
            raise cluster.ClusterError("forbidden")
        return []


def test_each_probe_fails_for_its_own_cause(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    controller = process.Process(kube := Kube(), None, pytest.fail)
    controller.probes(*address)

    def status(path):
        with contextlib.closing(http.client.HTTPConnection(*address, timeout=10)) as connection:
            connection.request("GET", path)
            return connection.getresponse().status

    controller._list()
    assert (status("/healthz"), status("/readyz")) == (200, 200)

    kube.reachable = False
    with pytest.raises(cluster.ClusterError):
        controller._list()
    assert (status("/healthz"), status("/readyz")) == (200, 503)

    monkeypatch.setattr(process, "_STUCK", 0)
    assert status("/healthz") == 503
