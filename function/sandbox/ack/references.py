"""References from one ACK object to another."""

from function.sandbox.ack.kind import API_VERSION, Kind, State, SyncError
from function.sandbox.controller import condition
from function.sandbox.kube import Kube, Object, Ref

ID_FIELDS = {"VPC": "vpcID", "RouteTable": "routeTableID"}


def resolve(kube: Kube, kind: Kind, namespace: str, state: State) -> State:
    """Return a state with each reference's ID filled in."""
    spec = state.spec
    if "vpcRef" in kind.references and "vpcRef" not in spec and "vpcID" not in spec:
        raise SyncError("resource reference wrapper or ID required: VPCID,VPCRef")
    for name, (field, target) in kind.references.items():
        if name not in spec:
            continue
        if field in spec:
            raise SyncError(
                f"both resource reference wrapper and ID cannot be used: {field},{name}"
            )
        many = isinstance(spec[name], list)
        # A wrapper with no `from` passes validation and resolves to nothing.
        ids = [
            _id_of(kube, target, namespace, wrapper["from"])
            for wrapper in (spec[name] if many else [spec[name]])
            if "from" in wrapper
        ]
        state = state.with_spec(**{field: ids if many else next(iter(ids), None)})
    return state


def unresolve(kind: Kind, state: State) -> State:
    """Return a state without the IDs that its references stand for."""
    fields = [field for name, (field, _) in kind.references.items() if name in state.spec]
    return state.with_spec(**dict.fromkeys(fields))


def _id_of(kube: Kube, kind: str, namespace: str, source: Object) -> str:
    ref = Ref(API_VERSION, kind, source.get("namespace") or namespace, source.get("name", ""))
    obj = kube.get(ref)
    if obj is None:
        raise SyncError(f"{ref} not found")
    if condition(obj, "ACK.ResourceSynced").get("status") != "True":
        raise SyncError(f"the referenced resource is not synced yet: {ref}")
    return str(obj["status"][ID_FIELDS[kind]])
