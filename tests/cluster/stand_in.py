"""Run one of the sandbox's controllers against the real API server, in a thread."""

import contextlib
import threading
import traceback
from collections.abc import Callable

from function.sandbox.controller import Controller
from function.sandbox.kube import KubeError
from tests.cluster.informer import Informer
from tests.cluster.kube import RestKube

SCAN_SECONDS = 0.05


class StandIn:
    """Starts and dies like a `Process`: each start builds a controller that remembers nothing."""

    def __init__(
        self,
        kube: RestKube,
        build: Callable[[Informer], Controller],
        refresh: Callable[[Controller], None] | None = None,
    ) -> None:
        self._kube = kube
        self._build = build
        self._refresh = refresh
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None
        self._crash = ""

    @property
    def running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def start(self) -> None:
        if self.running:
            return
        self._stop.clear()
        informer = Informer(self._kube)
        args = self._build(informer), informer
        self._thread = threading.Thread(target=self._run, args=args, daemon=True)
        self._thread.start()

    def kill(self) -> None:
        """Stop it. Unlike a process, it first finishes the round that it is in."""
        self._stop.set()
        if self._thread is not None:
            self._thread.join()

    def tail(self) -> str:
        return self._crash or "the stand-in has not crashed"

    def _run(self, controller: Controller, informer: Informer) -> None:
        try:
            while not self._stop.wait(SCAN_SECONDS):
                # A real controller outlives a listing that is refused.
                with contextlib.suppress(KubeError):
                    controller.scan(informer.list)
                if self._refresh and controller.next_due() <= controller.clock.now():
                    self._refresh(controller)
                controller.step()
        except Exception:
            self._crash = traceback.format_exc()
            raise
        finally:
            informer.close()
