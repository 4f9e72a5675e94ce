"""What the cluster needs before imported manifests are applied."""

from collections.abc import Iterator, Sequence

from function import api
from function.commands.importer.drafts import Document

_OWNER_ACCOUNT = "services.k8s.aws/owner-account-id"


def notes(documents: Sequence[Document]) -> Iterator[str]:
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
