"""Ask Crossplane for other objects, and tell what it has answered."""

from collections.abc import Collection, Set

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function import api
from function.compose import needs
from function.compose.wire import structs
from function.policy.values import OWN_NAMESPACE
from function.state import ack
from function.state.keys import KEY_PREFIX, PREFIX, SOURCE_LABEL, vpc_label

LISTING = f"{PREFIX}listing"  # In the context, which lasts for one reconcile.
WIDENED = f"{PREFIX}widened"  # Likewise: some of a VPC's connections were not enough.
ALL_NETWORKS = f"{PREFIX}all-networks"  # Likewise.


def will_answer(req: fnv1.RunFunctionRequest) -> bool:
    """Tell whether the caller is sure to call again. Crossplane says so from v2.2."""
    return fnv1.CAPABILITY_REQUIRED_RESOURCES in req.meta.capabilities


def answered(req: fnv1.RunFunctionRequest) -> set[str]:
    keys = (*req.extra_resources, *req.required_resources)
    return {key for key in keys if key.startswith(KEY_PREFIX)}


def repeated(req: fnv1.RunFunctionRequest, own: Collection[str]) -> set[str]:
    """Return the requirements to repeat, even if this call would not ask for them.

    Crossplane calls until they stop changing, and fails the reconcile if they never do. From v2.4
    it also sends the last reconcile's answers unasked, so not all that is answered is repeated.
    """
    if any(key not in req.observed.resources for key in own):
        return answered(req)  # Without them the strays would be lost, and asked for again.
    # These depend on a read of AWS, about which two replicas can disagree.
    listing, *wide = (structs.text(req.context, key) for key in (LISTING, WIDENED, ALL_NETWORKS))
    return answered(req) & {listing, listing.replace(needs.TABLES, needs.ROUTE_SETS), *wide}


def add(
    rsp: fnv1.RunFunctionResponse, req: fnv1.RunFunctionRequest, keys: Set[str], namespace: str
) -> fnv1.RunFunctionResponse:
    for key in keys:
        kind, _, name = key.partition("/")[2].partition("/")
        selector = rsp.requirements.resources[key]
        selector.api_version = ack.API_VERSION
        # Even an empty match is set, since an older Crossplane refuses a selector without one.
        selector.match_labels.SetInParent()
        if key.startswith((needs.NAMED_TABLE, needs.REFERENCE)):
            selector.kind, selector.match_name = (kind, name) if name else (ack.TABLE, kind)
            selector.namespace = namespace
        elif key.startswith(needs.CONNECTIONS):
            selector.kind = ack.CONNECTION
            selector.match_labels.labels[vpc_label(kind)] = "true"
            if name == OWN_NAMESPACE:
                selector.namespace = namespace
            elif name:
                selector.match_labels.labels[vpc_label(name)] = "true"
            elif any(other.startswith(f"{key}/") for other in keys):
                rsp.context[WIDENED] = key
        elif key.startswith(needs.TABLES):
            # All of the cluster's, since others' objects have no label. Only a change needs them.
            selector.kind, rsp.context[LISTING] = ack.TABLE, key
        elif key.startswith(needs.ROUTE_SETS):
            selector.api_version, selector.kind = api.API_VERSION, api.ROUTE_SET
            selector.match_labels.labels[SOURCE_LABEL] = kind
        elif key.startswith(needs.GRANTS):
            selector.api_version, selector.kind = api.API_VERSION, api.GRANT
            selector.match_labels.labels[vpc_label(kind)] = "true"
        elif key in (needs.ROUTE_SET_KIND, needs.GRANT_KIND):
            selector.api_version, selector.kind = api.CRD_VERSION, api.CRD
            selector.match_name = api.GRANT_CRD if key == needs.GRANT_KIND else api.ROUTE_SET_CRD
        elif key == needs.PERMIT:
            selector.api_version, selector.kind = api.PERMIT_VERSION, api.PERMIT_KIND
            selector.match_name = api.PERMIT
        elif key == needs.KUBE_SYSTEM:
            selector.api_version, selector.kind = "v1", "Namespace"
            selector.match_name = api.KUBE_SYSTEM
        elif key.startswith(needs.CLAIM):
            selector.match_name, _, selector.api_version = name.partition("/")
            selector.kind, selector.namespace = kind, namespace
        elif key.startswith((needs.MESH, needs.NETWORK)):
            selector.api_version, selector.match_name = api.API_VERSION, kind
            selector.kind = api.MESH if key.startswith(needs.MESH) else api.NETWORK
        else:
            selector.api_version, selector.kind = api.API_VERSION, kind or api.NETWORK
            if key == needs.NETWORKS:
                rsp.context[ALL_NETWORKS] = key
        if not will_answer(req):  # It may know only the older field.
            rsp.requirements.extra_resources[key].CopyFrom(selector)
    return rsp
