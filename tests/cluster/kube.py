"""The sandbox's `Kube`, over a real API server's REST API."""

import json
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import requests

from function.sandbox.kube import Conflict, Forbidden, Invalid, KubeError, NotFound, Object, Ref

ERRORS = {403: Forbidden, 404: NotFound, 409: Conflict, 422: Invalid}


def condition(obj: Object | None, kind: str) -> Object:
    """Return an object's condition of one type, or an empty one."""
    conditions = (obj or {}).get("status", {}).get("conditions") or []
    return next((item for item in conditions if item["type"] == kind), {})


class RestKube:
    def __init__(self, url: str, token: str, authority: Path) -> None:
        self._url = url
        self._token = token
        self._authority = str(authority)
        self._resources: dict[tuple[str, str], Object] = {}
        self._per_thread = threading.local()

    def get(self, ref: Ref) -> Object | None:
        try:
            return self._call("GET", self._path(ref))
        except NotFound:
            return None

    def list(
        self,
        api_version: str,
        kind: str,
        namespace: str = "",
        labels: Mapping[str, str] | None = None,
    ) -> Sequence[Object]:
        return self.listing(api_version, kind, namespace, labels)[0]

    def listing(
        self,
        api_version: str,
        kind: str,
        namespace: str = "",
        labels: Mapping[str, str] | None = None,
    ) -> tuple[Sequence[Object], str]:
        """Return the matching objects, and the version from which a watch can go on."""
        selector = ",".join(f"{key}={value}" for key, value in (labels or {}).items())
        path = self._path(Ref(api_version, kind, namespace, ""))
        reply = self._call("GET", path, params={"labelSelector": selector})
        # The items of a built-in kind's list do not say what they are.
        items = [{"apiVersion": api_version, "kind": kind, **item} for item in reply["items"]]
        return items, reply["metadata"]["resourceVersion"]

    def watch(self, api_version: str, kind: str, version: str) -> requests.Response:
        """Return the stream of a kind's events since a version, one a line."""
        path = self._path(Ref(api_version, kind, "", ""))
        params = {"watch": "true", "resourceVersion": version}
        return self.send("GET", path, params=params, stream=True, timeout=None)

    def create(self, obj: Object) -> Object:
        return self._call("POST", self._path(Ref.of(obj)._replace(name="")), json=obj)

    def apply(self, obj: Object, manager: str = "test") -> Object:
        return self._apply(self._path(Ref.of(obj)), obj, manager)

    def apply_status(self, obj: Object, manager: str = "test") -> Object:
        return self._apply(f"{self._path(Ref.of(obj))}/status", obj, manager)

    def patch(self, ref: Ref, patch: Object, manager: str = "test") -> Object:
        return self._merge(self._path(ref), patch, manager)

    def patch_status(self, ref: Ref, patch: Object, manager: str = "test") -> Object:
        return self._merge(f"{self._path(ref)}/status", patch, manager)

    def delete(self, ref: Ref, propagation: str = "Background", *, dry_run: bool = False) -> None:
        params = {"propagationPolicy": propagation, "dryRun": "All" if dry_run else None}
        self._call("DELETE", self._path(ref), params=params)

    def send(self, method: str, path: str, **options: object) -> requests.Response:
        """Make any request as this user."""
        if not hasattr(self._per_thread, "session"):
            session = self._per_thread.session = requests.Session()
            # A proxy or a CA bundle named in the environment has no place on loopback.
            session.trust_env = False
            session.verify = self._authority
            session.headers["Authorization"] = f"Bearer {self._token}"
        options.setdefault("timeout", 30)
        return self._per_thread.session.request(method, self._url + path, **options)

    def _apply(self, path: str, obj: Object, manager: str) -> Object:
        return self._call(
            "PATCH",
            path,
            data=json.dumps(obj),
            params={"fieldManager": manager, "force": "true"},
            headers={"Content-Type": "application/apply-patch+yaml"},
        )

    def _merge(self, path: str, patch: Object, manager: str) -> Object:
        return self._call(
            "PATCH",
            path,
            data=json.dumps(patch),
            params={"fieldManager": manager},
            headers={"Content-Type": "application/merge-patch+json"},
        )

    def _call(self, method: str, path: str, **options: object) -> Object:
        response = self.send(method, path, **options)
        if response.ok:
            return response.json()
        is_status = "json" in response.headers.get("Content-Type", "")
        message = response.json()["message"] if is_status else response.text
        raise ERRORS.get(response.status_code, KubeError)(message)

    def _path(self, ref: Ref) -> str:
        root = f"/apis/{ref.api_version}" if "/" in ref.api_version else f"/api/{ref.api_version}"
        if (root, ref.kind) not in self._resources:
            for resource in self._call("GET", root)["resources"]:
                if "/" not in resource["name"]:
                    self._resources[root, resource["kind"]] = resource
        if not (resource := self._resources.get((root, ref.kind))):
            raise NotFound(f"{ref.api_version} has no kind {ref.kind}")
        scope = f"/namespaces/{ref.namespace}" if ref.namespace and resource["namespaced"] else ""
        return f"{root}{scope}/{resource['name']}/{ref.name}".rstrip("/")
