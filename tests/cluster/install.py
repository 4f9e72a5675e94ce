"""A control plane of a test's own, on the real controllers, beside the suite's."""

import shutil
from unittest import mock

import pytest

from function import api
from tests.cluster import ack, crossplane, function_server, programs, route_controller
from tests.cluster.control_plane import PROGRAMS, ControlPlane, manifests
from tests.cluster.process import free_port


def need_real_controllers(*more):
    missing = [name for name in (*PROGRAMS, *more) if not shutil.which(name)]
    missing += [binary for name, binary in programs.BINARIES.items() if not programs.real(name)]
    if missing:
        pytest.skip(f"a second control plane needs {', '.join(missing)} on PATH")


class Install:
    """Today's install or a release's, without the route controller."""

    def __init__(self, stack, folder, endpoint, release=None):
        self._stack, self._endpoint, self.cloud, port = stack, endpoint, endpoint.cloud, free_port()
        stack.callback(shutil.rmtree, folder / "etcd", ignore_errors=True)
        self.plane = self._start(ControlPlane(folder))
        self._start(ack.install(self.plane, self._endpoint))
        self._function = function_server.process(self.plane, self._endpoint, port)
        self._function.configure(PYTHONPATH=release and str(release))
        self._start(self._function)
        package = release / "package" if release else crossplane.PACKAGE
        with mock.patch.object(crossplane, "PACKAGE", package):
            ports = {function_server.NAME: port}
            stack.callback(crossplane.start(self.plane, crossplane.configuration(), ports).kill)
        self.plane.garbage_collector.start()

    def replace_function(self):
        self._function.configure(PYTHONPATH=None)
        for obj in manifests(crossplane.PACKAGE / "install/protection.yaml"):
            self.plane.admin.apply(obj)
        for role in manifests(crossplane.PACKAGE / "rbac"):
            if crossplane.AGGREGATED in role["metadata"].get("labels", {}):
                self.plane.grant("crossplane", role)
            elif role["kind"] == api.PERMIT_KIND:
                self.plane.admin.apply(role)
        for obj in crossplane.configuration():
            self.plane.admin.apply(obj)
        self._function.start()

    def add_controller(self):
        route_controller.install(self.plane)
        # By itself it would take up to 30 s to learn of the new kind.
        self.plane.garbage_collector.kill()
        self.plane.garbage_collector.start()
        self._start(route_controller.Replica(self.plane, self._endpoint, "route-controller"))

    def _start(self, program):
        self._stack.callback(program.kill)
        program.start()
        return program
