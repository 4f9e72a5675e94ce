"""Import the connections that AWS shows, whoever made them."""

from collections.abc import Container, Sequence

from function.commands.importer.drafts import Draft, slug
from function.state import keys
from function.topology.model import Connection, State


def why_not(draft: Draft, vpc: str, connection: Connection) -> str | None:
    """Return why a connection cannot be imported, if it cannot."""
    if connection.state is not State.ACTIVE:
        again = "" if connection.state.ended else "; import it once it is active"
        return f"it is {connection.state}{again}"
    if whose := draft.whose(vpc, connection):
        return f"it is that of {whose}"
    return None


def add(draft: Draft, only: Sequence[str], among: Container[str] | None = None) -> None:
    """Add the sides in some VPCs, or in all, of some connections, or of all."""
    for vpc in draft.survey.vpcs.values():
        for connection in vpc.connections.values() if not only or vpc.id in only else ():
            if among is not None and connection.id not in among:
                continue
            if why := why_not(draft, vpc.id, connection):
                draft.notes.append(f"{connection.id} of {vpc.id} is left out: {why}")
                continue
            if tag := connection.tags.get(keys.OWNER_TAG):
                draft.notes.append(
                    f"{connection.id} is tagged as that of {tag}; if that is this cluster, give"
                    " --operator-name"
                )
            # With the ID in it, no later import gives the same name to another connection.
            side = None if connection.requester.end.vpc == vpc.id else "accepter"
            stem = slug(connection.tags.get("Name"))[:28].rstrip("-")
            name = "-".join(filter(None, (stem, connection.id, side)))
            namespace = draft.namespace(vpc)
            draft.add(vpc, connection, namespace, draft.reserve(namespace, name))
