"""What a preview came to. This is also the format of `plan -o json`."""

from collections.abc import Sequence

from function.api.fields import Record
from function.api.status import Reason
from function.commands.plan.engine.preview import Preview
from function.commands.plan.findings import gaps, grants, meshes, networks, results, routes
from function.commands.plan.findings.mismatches import VARIABLES
from function.commands.plan.findings.paths import PathChanges
from function.commands.plan.findings.results import Result, Verdict
from function.topology.model import Connection

_OFFLINE = (
    "that the VPCs, tables and connections exist, what is live already, overlapping ranges,"
    " quotas, and any route in an existing table; AWS was not read"
)
_NO_BASE = "what the change does to live peerings; without AWS, each is planned as if it were new"


class Summary(Record):
    """How many things in AWS are added, changed and destroyed."""

    add: int = 0
    change: int = 0
    destroy: int = 0


class Outcome(Record):
    results: tuple[Result, ...]
    tables: tuple[routes.TableChange, ...]
    rules: tuple[grants.RuleChange, ...] = ()
    zones: tuple[grants.ZoneChange, ...] = ()
    changed: bool
    aws_read: bool
    """Every source VPC could be read."""
    not_checked: tuple[str, ...]
    unread: bool = False
    """Some other read or file that the result depends on is missing."""
    summary: Summary = Summary()
    compared: bool = False
    """There was a base."""
    unlisted: tuple[gaps.Unlisted, ...] = ()
    """Live peerings with no manifest."""
    may_destroy_more: bool = False
    """What was not checked could hide a deletion."""
    other_settings: tuple[str, ...] = ()
    """The variables that differ from the cluster's."""
    paths: PathChanges = PathChanges()

    @property
    def failed(self) -> list[Result]:
        failing = (Verdict.REFUSED, Verdict.BLOCKED)
        return [r for r in self.results if r.verdict in failing and not r.as_before]

    @property
    def unknown(self) -> list[Result]:
        """The results that could not be told, less those that wait only for an outsider."""
        some = (r for r in self.results if r.verdict is Verdict.UNKNOWN and not r.as_before)
        return [r for r in some if r.reason != Reason.PEER_UNREADABLE or r.flows]


def of_mismatches(preview: Preview, found: Sequence[Result]) -> Outcome:
    """Return only the signs. Any verdict or change could be due to the wrong setting."""
    return Outcome(
        results=tuple(result.but(may_destroy_more=True) for result in found),
        tables=(),
        changed=False,
        aws_read=not any(xr.offline or xr.error for xr in preview.xrs.values()),
        not_checked=("anything else, until plan has the cluster's settings",),
        compared=preview.compared,
        may_destroy_more=True,
        other_settings=tuple(dict.fromkeys(VARIABLES[result.reason] for result in found)),
    )


def of(
    preview: Preview, connections: Sequence[Connection] = (), unchecked: Sequence[gaps.Gap] = ()
) -> Outcome:
    """Return the outcome of a preview that has been run.

    Args:
        connections: Those of other VPCs, among which to look for peerings with no manifest.
        unchecked: What the caller knows not to have been checked.
    """
    xrs, aws = preview.xrs.values(), preview.aws
    peers = [(v, aws.with_live_routes(v)) for id_, v in aws.peers.items() if id_ not in aws.after]
    states = (*((aws.before[id_], vpc) for id_, vpc in aws.after.items()), *peers)
    tables = tuple(table for state in states for table in routes.compare(*state))
    openings, rights = list(grants.compare(preview)), networks.compare(preview)
    each = {
        owner: results.of(
            preview, xr, tables, openings, rights.get(owner.name, ()) if owner.is_network else ()
        )
        for owner, xr in preview.xrs.items()
    }
    shown = tuple(
        meshes.result(preview, xr, each, tables) if xr.is_mesh else each[owner]
        for owner, xr in preview.xrs.items()
        if not xr.mesh
    )
    offline = any(xr.offline for xr in xrs)
    found = [gaps.Gap(_OFFLINE)] if offline else []
    found += [gaps.Gap(_NO_BASE)] if offline and preview.compared else []
    found += gaps.of_policies(preview)
    unlisted = gaps.unlisted(preview, connections)
    found += (*gaps.of_unlisted(preview, unlisted, connections), *unchecked)
    found += (*gaps.of_strays(preview, connections), *networks.gaps(preview, rights, unlisted))
    found += grants.of_unlisted(preview)
    aws_read = not (
        offline
        or any(result.reason == Reason.AWS_ERROR for result in shown)
        or any(xr.error for xr in xrs)
    )
    unread = any(gap.unread for gap in found) or any(result.unread for result in shown)
    summary = _summary(shown, tables, openings)
    return Outcome(
        results=shown,
        tables=tables,
        rules=tuple(each for each in openings if isinstance(each, grants.RuleChange)),
        zones=tuple(each for each in openings if isinstance(each, grants.ZoneChange)),
        changed=summary != Summary(),
        aws_read=aws_read,
        unread=unread,
        not_checked=tuple(gap.what for gap in found),
        summary=summary,
        compared=preview.compared,
        unlisted=tuple(unlisted),
        may_destroy_more=not aws_read
        or any(gap.may_destroy for gap in found)
        or any(result.may_destroy_more for result in shown),
    )


def _summary(
    shown: Sequence[Result], tables: Sequence[routes.TableChange], openings: Sequence[grants.Change]
) -> Summary:
    writes = [write for result in shown for write in result.changes]
    added = {write.id for write in writes if write.action == "create"}
    deleted = {write.id for write in writes if write.action == "delete"}
    actions = [route.action for table in tables for route in table.routes]
    actions += (each.action for each in openings)
    return Summary(
        add=len(added) + actions.count("add"),
        change=len({write.id for write in writes} - added - deleted) + actions.count("replace"),
        destroy=len(deleted) + actions.count("remove"),
    )
