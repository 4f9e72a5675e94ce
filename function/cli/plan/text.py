"""A plan, for people."""

from collections import Counter

from function.api.words import count, listed
from function.cli import steps
from function.cli.display import Page, named
from function.preview.aws import NEW
from function.preview.outcome import Outcome, Result, Verdict
from function.preview.routes import RouteChange, TableChange, way

_STYLES = {Verdict.READY: "green", Verdict.UNKNOWN: "yellow"}
_MARKS = {"create": "+", "add": "+", "delete": "-", "remove": "-"}
_COLOURS = {"+": "green", "-": "red", "~": "yellow"}


def show(page: Page, outcome: Outcome) -> None:
    for result in outcome.results:
        _result(page, result)
    for table in outcome.tables:
        _table(page, table)
    for gap in outcome.not_checked:
        page.line(f"Not checked: {gap}", "yellow")
    if any(NEW in (obj.id or "") for result in outcome.results for obj in result.objects):
        page.line(f"An ID such as pcx{NEW}1 stands for one that AWS has yet to give.", "dim")

    verdicts = Counter(result.verdict for result in outcome.results)
    summary = ", ".join(f"{verdicts[v]} {v.lower()}" for v in Verdict if verdicts[v])
    writes = sum(len(result.changes) for result in outcome.results)
    routes = sum(len(table.routes) for table in outcome.tables)
    if outcome.changed:
        effect = f"{count(routes, 'route change')} and {count(writes, 'other change')} in AWS"
    else:
        effect = "No change in AWS" + (" is known" if verdicts[Verdict.UNKNOWN] else "")
    page.line(f"{summary}. {effect}.", "bold")


def _change(page: Page, action: str, text: str) -> None:
    mark = _MARKS.get(action, "~")
    page.line(f"  {mark} {text}", _COLOURS[mark])


def _result(page: Page, result: Result) -> None:
    ready = result.verdict is Verdict.READY
    verdict = "would be Ready" if ready else f"{result.verdict} ({result.reason})"
    style = f"bold {_STYLES.get(result.verdict, 'red')}"
    page.line(f"{result.title}, {result.where}: {verdict}", style)
    page.line(f"  {result.message}")
    for assumption in result.assumptions:
        page.line(f"  Assumed: {assumption}", "yellow")
    for write in result.changes:
        _change(page, write.action, f"{write.action} {write.id}: {write.detail}")
    for obj in result.objects:
        if not obj.adopts:
            page.line(f"  Object: {obj.kind} {obj.name}" + (f", for {obj.id}" if obj.id else ""))
    if adopted := [obj.id for obj in result.objects if obj.adopts]:
        page.line(f"  Objects that adopt what AWS has: {listed(adopted)}")
    for flow in result.flows:
        change = f"today {flow.before}, then {flow.after}"
        page.line(f"  Flow {flow.name}: {change}: {flow.message}", "red" * flow.after.blocked)
    for warning in result.warnings:
        page.line(f"  Warning: {warning}", "yellow")
    for gap in result.not_checked:
        page.line(f"  Not checked: {gap}", "yellow")
    steps.show(page, result.next_steps, 2)
    page.line()


def _table(page: Page, table: TableChange) -> None:
    users = [*table.subnets, *["subnets with no table of their own"] * table.main]
    use = "new" if table.new else f"used by {listed(users) or 'no subnet'}"
    page.line(f"Table {named(table.id, table.name)} of {table.vpc}, {use}", "bold")
    for route in table.routes:
        traffic = "" if table.new else f"  ({_traffic(route)})"
        _change(page, route.action, f"{route.destination} -> {route.target}{traffic}")
    page.line()


def _traffic(route: RouteChange) -> str:
    kept = f"; but for {listed(route.except_for)}" if route.except_for else ""
    return f"traffic: today {way(route.today)}, then {way(route.then)}{kept}"
