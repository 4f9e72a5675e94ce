"""With no AWS to read, as in a local render, piece the VPC together from ACK's status."""

from function.state.objects import Composed, ObservedTable
from function.topology.model import End, Endpoint, SeenRoute, Table, Vpc


def _from_endpoint(seen: SeenRoute) -> bool:
    return isinstance(seen.route.destination, str) and seen.route.target.startswith("vpce-")


def _table(id_: str, table: ObservedTable) -> Table:
    return Table(
        id_,
        routes=tuple(seen for seen in table.status_routes if not _from_endpoint(seen)),
        aws_routes=tuple(filter(_from_endpoint, table.status_routes)),
        subnets=table.status_subnets,
    )


def vpc(source: End, composed: Composed) -> Vpc:
    connection = composed.connection and composed.connection.status
    near = connection and connection.near(source.vpc)
    return Vpc(
        id=source.vpc,
        account=source.account or (near.end.account if near else None),
        cidrs=near.cidrs if near else (),
        tables={t.id: _table(t.id, t) for t in composed.tables.values() if t.id},
        connections={connection.id: connection} if connection else {},
        endpoints={
            e.id: Endpoint(e.id, e.service, (e.state or "pending").lower(), frozenset(e.tables))
            for e in composed.endpoints.values()
            if e.id
        },
    )
