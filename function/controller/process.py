"""The controller's threads: the lease, the watch, and one for each VPC that is due."""

import functools
import socket
import threading
import time
import traceback
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from crossplane.function import logging

from function import api
from function.api.objects import Object
from function.controller import cluster, metrics
from function.controller.kube import Kube
from function.controller.lease import Lease
from function.controller.reconciler import Reconciler
from function.topology.model import End

_RELIST = 60  # A watch can fall silent without an error.
_STOP_SECONDS = 15
_STUCK = 60
_TICK = 0.2


class Process:
    def __init__(
        self, kube: Kube, lease: Lease | None, new: Callable[[Callable[[], bool]], Reconciler]
    ) -> None:
        """Make a process. `new` makes a reconciler, given a test of whether that may act."""
        self._kube, self._lease, self._new = kube, lease, new
        self._reconciler: Reconciler | None = None
        self._passes: dict[End, threading.Thread] = {}
        self._stopping, self._relist = threading.Event(), threading.Event()
        self._turned, self._listed = time.monotonic(), False

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        """Act until `stop`. A write that is under way ends first, and the lease is passed on."""
        if lease := self._lease:
            self._repeat(lease.renew, lambda: time.sleep(lease.seconds / 7))
        for kind in api.CONTROLLED:
            watch = functools.partial(self._kube.watch, kind, self._notice)
            self._repeat(watch, lambda: time.sleep(1))
        self._repeat(self._list, lambda: self._relist.wait(_RELIST if self._listed else 2))
        while not self._stopping.is_set():
            self._turned = time.monotonic()
            self._dispatch()
            time.sleep(_TICK)
        logging.get_logger().info("stopping")
        end = time.monotonic() + _STOP_SECONDS
        for thread in self._passes.values():
            thread.join(max(end - time.monotonic(), 0))
        if self._lease:
            self._lease.release()

    def every(self, seconds: float, work: Callable[[], object]) -> None:
        """Do some work now and then, while this replica leads."""
        self._repeat(lambda: self._leads() and work(), lambda: self._stopping.wait(seconds))

    def _leads(self) -> bool:
        return self._lease is None or self._lease.is_held()

    def _dispatch(self) -> None:
        """Start the passes that are due."""
        if self._leads() != bool(self._reconciler):
            self._change_role()
        self._passes = {vpc: thread for vpc, thread in self._passes.items() if thread.is_alive()}
        if reconciler := self._reconciler:
            # A turn that has come is due at the moment of asking, so the clock is read after that.
            times, now = reconciler.schedule.due(), time.time()
            due = (vpc for vpc, at in times.items() if at <= now and vpc not in self._passes)
            for vpc, work in reconciler.passes(due).items():
                self._passes[vpc] = threading.Thread(target=_guarded, args=(work,), daemon=True)
                self._passes[vpc].start()

    def _change_role(self) -> None:
        # What another leader has written meanwhile would make this one's memory wrong.
        def acting() -> bool:
            return self._reconciler is new and self._leads() and not self._stopping.is_set()

        self._reconciler = new = None if self._reconciler else self._new(acting)
        logging.get_logger().info("acting" if new else "standing by")
        metrics.LEADER.set(bool(new))
        for count in (metrics.SETS, metrics.GRANTS):
            count.set(0)
        for series in (metrics.NOT_READY, metrics.GRANT_NOT_READY, metrics.GRANT_OVERDUE):
            series.clear()
        self._relist.set()

    def _notice(self, obj: Object) -> None:
        if reconciler := self._reconciler:
            reconciler.schedule.notice(obj)

    def _list(self) -> None:
        self._relist.clear()
        try:
            for obj in self._kube.listed(api.ROUTE_SET):
                self._notice(obj)
        except cluster.ClusterError:
            self._listed = False
            raise
        self._listed = True
        for obj in self._kube.listed(api.GRANT):
            self._notice(obj)

    def _repeat(self, work: Callable[[], object], rest: Callable[[], object]) -> None:
        def loop() -> None:
            while not self._stopping.is_set():
                _guarded(work)
                rest()

        threading.Thread(target=loop, daemon=True).start()

    def probes(self, host: str, port: int) -> None:
        """Serve /healthz, and /readyz, which needs the API server. Neither depends on AWS."""
        checks = {
            "/healthz": lambda: time.monotonic() - self._turned < _STUCK,
            "/readyz": lambda: self._listed and not self._stopping.is_set(),
        }

        class Probe(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                check = checks.get(self.path)
                well = HTTPStatus.OK if check and check() else HTTPStatus.SERVICE_UNAVAILABLE
                self.send_response(well if check else HTTPStatus.NOT_FOUND)
                self.end_headers()

            def log_message(self, format: str, *args: object) -> None:
                pass

        class Server(ThreadingHTTPServer):
            address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        threading.Thread(target=Server((host, port), Probe).serve_forever, daemon=True).start()


def _guarded(work: Callable[[], object]) -> None:
    try:
        work()
    except cluster.ClusterError as error:
        cluster.complain(error)
    except Exception:  # noqa: BLE001 - a bug that one VPC meets must not stop the others.
        metrics.ERRORS.inc()
        logging.get_logger().error("cannot reconcile", error=traceback.format_exc(-6))
