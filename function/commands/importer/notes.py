"""What a user must know of the imported manifests: where they stop, and what they need."""

import shlex
from collections.abc import Iterator, Sequence

from function import api
from function.commands.importer.drafts import ACCOUNT, Document, Draft
from function.state import ack
from function.text import listed

_OWNER_ACCOUNT = f"{ack.PREFIX}owner-account-id"
_PINNED = (
    "each routeTableSelector is pinned to today's tables by ID, so a table that is added or"
    " replaced later gets no route; to follow the VPC, select by tags or subnetTags, or remove the"
    " selector, and see with `plan` what that adds"
)


def of(draft: Draft, documents: Sequence[Document]) -> list[str]:
    pinned = [_PINNED] if draft.taken else []
    return [*draft.notes, *_far_sides(draft), *pinned, *_namespaces(documents)]


def _far_sides(draft: Draft) -> Iterator[str]:
    """Say which connections are imported from one side only, and how to import the other."""
    imported = {(vpc.id, connection.id) for vpc, connection in draft.sides}
    places: dict[tuple[str | None, str], dict[str, str]] = {}
    for vpc, connection in draft.sides:
        far = connection.far(vpc.id).end
        read = draft.survey.vpcs.get(far.vpc)
        is_managed = read and draft.whose(far.vpc, read.connections.get(connection.id, connection))
        if (far.vpc, connection.id) not in imported and not is_managed:
            places.setdefault((far.account, far.region), {})[connection.id] = far.vpc

    accounts = {vpc.account for vpc, _ in draft.sides}
    for (account, region), vpcs in places.items():
        words = ["function-vpc-peering", "import", "--region", region]
        words += ["--account", account] if account else []
        words += [word for vpc in dict.fromkeys(vpcs.values()) for word in ("--vpc", vpc)]
        # ACK maps a namespace to one account.
        namespace = draft.namespaces.peerings
        if account not in accounts and ACCOUNT not in namespace:
            namespace = f"peering-{account}"
        yield (
            f"the other side of {listed(vpcs)} is not imported, so no manifest here keeps its"
            f" routes or DNS option; to import it, run with credentials for account {account}, or"
            f" with --reader-role: {shlex.join((*words, '-n', namespace))}"
        )


def _namespaces(documents: Sequence[Document]) -> Iterator[str]:
    """Say which namespaces to create, and which account ACK must map each to."""
    networks = [document["spec"] for document in documents if document["kind"] == api.NETWORK]
    tenants = {each["metadata"]["namespace"] for each in documents if each["kind"] != api.NETWORK}
    for namespace in sorted(tenants - {"default"}):
        yield (
            "the peerings need their namespace; if it is not there, run:"
            f" kubectl create namespace {namespace}"
        )
    for namespace in sorted({network["ackNamespace"] for network in networks}):
        if namespace in tenants:
            yield (
                f"the networks' namespace {namespace} also holds peerings, and tenants must be"
                " kept out of it; choose another with --ack-namespace"
            )
        else:
            yield (
                "the networks' ACK objects need a namespace that tenants are kept out of; if it"
                f" is not there, run: kubectl create namespace {namespace}"
            )
    accounts = {network["vpcId"]: network["accountId"] for network in networks}
    used: dict[str, set[str]] = {}
    for document in documents:
        spec = document["spec"]
        account = accounts[spec.get("vpcId") or spec["sourceVpcId"]]
        namespace = spec.get("ackNamespace") or document["metadata"]["namespace"]
        used.setdefault(account, set()).add(namespace)
    for account, namespaces in used.items():
        yield (
            f"unless ACK runs in account {account} or maps these namespaces to it already, run:"
            f" kubectl annotate namespace {' '.join(sorted(namespaces))} {_OWNER_ACCOUNT}={account}"
        )
