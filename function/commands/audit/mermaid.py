"""An audit, as a Mermaid flowchart."""

from collections.abc import Iterable

from function.analysis.findings import Severity
from function.commands import mermaid
from function.commands.audit.report import ConnectionReport, FindingReport, Report
from function.commands.manifests import meshes
from function.commands.mermaid import AMBER, RED, Arrow, Box, flowchart
from function.state.owner import Owner
from function.topology.model import Connection, End, Side, State

_COLOURS = {Severity.ERROR: RED, Severity.WARNING: AMBER}


def _checks(findings: Iterable[FindingReport]) -> str:
    return ", ".join(dict.fromkeys(finding.check for finding in findings))


def _colour(findings: list[FindingReport]) -> str | None:
    # The report lists errors first.
    return _COLOURS[findings[0].severity] if findings else None


def _name(c: ConnectionReport) -> str | None:
    """Return a connection's name. One that a mesh generated only repeats the two VPCs' IDs."""
    a, b = (Side(End(vpc, region="")) for vpc in (c.requester, c.accepter))
    mesh = meshes.maker(Owner.parse(c.name or ""), Connection(c.id, State(c.state), a, b))
    return f"mesh {mesh}" if mesh else c.name


def show(report: Report) -> None:
    boxes, arrows, drawn = [], [], {connection.id for connection in report.connections}
    for vpc in report.vpcs:
        faults = [f for f in report.findings if f.vpc == vpc.id and f.connection not in drawn]
        lines = vpc.name, vpc.id, *vpc.cidrs, _checks(faults), None if vpc.read else "not read"
        boxes.append(Box(vpc.id, vpc.account, vpc.region, lines, _colour(faults)))
    for c in report.connections:
        faults = [f for f in report.findings if f.connection == c.id]
        active = c.state == State.ACTIVE
        words = _name(c), c.id, None if active else c.state, _checks(faults)
        arrows.append(Arrow(c.requester, c.accepter, words, _colour(faults), dotted=not active))
    mermaid.show(flowchart(boxes, arrows), len(arrows))
