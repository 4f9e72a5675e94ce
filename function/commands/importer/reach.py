"""Where the imported manifests stop: at the sides and the tables that they name."""

import shlex
from collections.abc import Iterator

from function.commands.importer.drafts import ACCOUNT, Draft
from function.text import listed


def far_sides(draft: Draft) -> Iterator[str]:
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


def pinned(draft: Draft) -> Iterator[str]:
    if draft.taken:
        yield (
            "each routeTableSelector is pinned to today's tables by ID, so a table that is added or"
            " replaced later gets no route; to follow the VPC, select by tags or subnetTags, or"
            " remove the selector, and see with `plan` what that adds"
        )
