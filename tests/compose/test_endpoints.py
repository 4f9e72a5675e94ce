"""Which tables a gateway endpoint is to be on."""

from function.api.common import Endpoint as Spec
from function.compose import endpoints
from function.state.objects import Composed, ObservedEndpoint
from function.topology.model import Endpoint
from tests.support.values import RTB, rows, table, view

S3, UNSEEN = "com.amazonaws.us-west-2.s3", "rtb-00000009"
HERE, NOWHERE = frozenset([RTB]), frozenset()


def _live(id_, *tables):
    return Endpoint(id_, S3, "available", frozenset(tables))


def _wanted(tables=NOWHERE, **fields):
    return endpoints.Wanted(Spec(service="s3"), tables, **fields)


@rows(
    ("live", "wanted", "tables"),
    ("it is new", [], _wanted(HERE), HERE),
    ("a table takes one endpoint of a service", [_live("vpce-other", RTB)], _wanted(HERE), None),
    ("it is made once, with all its tables", [], _wanted(HERE, waiting="the table a"), None),
    ("the spec has dropped the table", [_live("vpce-own", RTB)], _wanted(), NOWHERE),
    ("subnets still use the dropped table", [_live("vpce-own", RTB)], _wanted(keep=HERE), HERE),
    ("the read left a table out", [_live("vpce-own", UNSEEN)], _wanted(HERE), HERE | {UNSEEN}),
)
def test_an_endpoints_tables(live, wanted, tables):
    own = {
        e.service[-2:]: ObservedEndpoint(
            name="e", namespace="n", id=e.id, service=S3, tables=tuple(e.tables)
        )
        for e in live
        if e.id == "vpce-own"
    }
    seen = view(table(), *live, composed=Composed(endpoints=own))

    changes, _ = endpoints.plan(seen, [wanted], {})

    assert [each.tables for each in changes.objects.values()] == (
        [] if tables is None else [tables]
    )
