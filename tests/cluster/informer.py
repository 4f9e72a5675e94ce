"""Listings that watches keep current. To list every kind again and again takes most of a core."""

import contextlib
import json
import threading
from collections.abc import Mapping, Sequence

import requests

from function.sandbox.kube import NotFound, Object, Ref
from tests.cluster.kube import RestKube


class Informer:
    """Lists a kind when first asked for it, and again whenever its watch has ended."""

    def __init__(self, kube: RestKube) -> None:
        self._kube = kube
        self._kinds: dict[tuple[str, str], dict[Ref, Object]] = {}
        self._lock = threading.Lock()
        self._closed = False

    def get(self, ref: Ref) -> Object | None:
        try:
            return self._objects(ref.api_version, ref.kind).get(ref)
        except NotFound:
            return None

    def list(
        self,
        api_version: str,
        kind: str,
        namespace: str = "",
        labels: Mapping[str, str] | None = None,
    ) -> Sequence[Object]:
        objects, wanted = self._objects(api_version, kind), (labels or {}).items()
        with self._lock:
            found = [objects[ref] for ref in sorted(objects) if namespace in ("", ref.namespace)]
        return [obj for obj in found if wanted <= obj["metadata"].get("labels", {}).items()]

    def close(self) -> None:
        """End each watch at its next event."""
        self._closed = True

    def _objects(self, api_version: str, kind: str) -> dict[Ref, Object]:
        objects = self._kinds.get((api_version, kind))
        if objects is None:
            items, version = self._kube.listing(api_version, kind)
            objects = self._kinds[api_version, kind] = {Ref.of(obj): obj for obj in items}
            args = api_version, kind, version
            threading.Thread(target=self._follow, args=args, daemon=True).start()
        return objects

    def _follow(self, api_version: str, kind: str, version: str) -> None:
        objects = self._kinds[api_version, kind]
        try:
            with (
                contextlib.suppress(requests.RequestException, json.JSONDecodeError),
                self._kube.watch(api_version, kind, version) as response,
            ):
                for line in response.iter_lines(chunk_size=None) if response.ok else ():
                    event = json.loads(line)
                    if self._closed or event["type"] == "ERROR":
                        return
                    with self._lock:
                        objects[Ref.of(event["object"])] = event["object"]
                        if event["type"] == "DELETED":
                            del objects[Ref.of(event["object"])]
        finally:
            del self._kinds[api_version, kind]
