"""An audit, for people."""

from function.analysis.findings import Severity
from function.analysis.words import steps
from function.commands.audit.report import ConnectionReport, Report, VpcReport
from function.commands.display import Cell, Page
from function.text import count

_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow"}


def show(page: Page, report: Report) -> None:
    vpcs = {vpc.id: vpc for vpc in report.vpcs}
    page.table(
        ("Connection", "Requester", "Accepter"),
        (
            (
                (c.id, c.name, c.state, c.owner and f"tagged {c.owner}"),
                _side(c, vpcs[c.requester]),
                _side(c, vpcs[c.accepter]),
            )
            for c in report.connections
        ),
    )
    for finding in report.findings:
        page.line()
        page.line(f"{finding.severity} {finding.check} {finding.vpc}", _STYLES[finding.severity])
        page.line(f"  {finding.message}")
        page.line(f"  Cure: {finding.cure}")
        for step in steps.read(finding.next_steps) or [steps.NextStep(finding.who, finding.cure)]:
            page.line(f"  Who: {step.who}")
            for command in step.commands:
                page.line(f"    {command}", "cyan")
    page.line()
    show_gaps(page, report)
    totals = [
        count(len(report.connections), "connection"),
        *(count(sum(f.severity is level for f in report.findings), level) for level in Severity),
    ]
    if report.unreadable:
        totals.append(f"{len(report.unreadable)} of the accounts and regions not read")
    elif not report.complete:
        totals.append("but not all was read")
    page.line(", ".join(totals), "bold")


def show_gaps(page: Page, report: Report) -> None:
    for place in report.unreadable:
        page.line(f"Not read: {place}", "red")
    for gap in report.not_checked:
        page.line(f"Not checked: {gap}", "yellow")


def _side(connection: ConnectionReport, vpc: VpcReport) -> Cell:
    tables = connection.routed.get(vpc.id)
    routed = "not read" if tables is None else f"routed in {count(len(tables), 'table')}"
    return vpc.id, vpc.name, f"{vpc.account} {vpc.region}", routed
