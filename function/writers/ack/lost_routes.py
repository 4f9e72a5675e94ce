"""Other tools' routes that were in a table when its window opened, and are not after it."""

from collections.abc import Iterator

from function import api
from function.api.status import Reason
from function.plan import commands
from function.plan.types.call import GRACE, VpcView
from function.plan.types.objects import ObservedTable
from function.plan.types.records import ForeignRoute, Ledger, Window
from function.plan.types.result import Event
from function.topology.model import Route, Table


def _before(observed: ObservedTable, window: Window) -> Iterator[Route]:
    """Yield the static routes that the window was to leave alone."""
    learned = {seen.route for seen in observed.status_routes if seen.propagated}
    whole = {route.destination: route.route for route in window.unspelled}
    for route in observed.routes:
        if route not in learned and route.destination not in window.add:
            yield whole.get(route.destination, route)


def _cure(view: VpcView, table: Table, route: Route) -> str:
    if not route.targets:
        return "CloudTrail has its target"
    return commands.route(
        view.region, table.id, route, replace=route.destination in table.by_destination
    )


def events(view: VpcView, table: Table, observed: ObservedTable, window: Window) -> list[Event]:
    there = {seen.route for seen in table.all_routes}
    return [
        Event(
            Reason.FOREIGN_ROUTE_CHANGED,
            f"{route.destination} in {table.id} went to {route.target} before ACK wrote that"
            " table, and is now gone or changed; unless its owner changed it, restore it:"
            f" {_cure(view, table, route)}",
        )
        for route in _before(observed, window)
        if route not in there
    ]


def lost(
    view: VpcView, table: Table, observed: ObservedTable, ledger: Ledger, *, synced: bool
) -> tuple[ForeignRoute, ...]:
    """Return the ledger's lost routes, with those that its window lost.

    Args:
        synced: ACK's status is from after the window's writes. The function's read may not be.
    """
    there = {seen.route.destination for seen in table.all_routes}
    if synced:
        there &= {seen.route.destination for seen in observed.status_routes}
    ours = {entry.destination for entry in ledger.entries}
    new = (
        ForeignRoute.of(route, at=view.now, dismiss=view.call.dismiss)
        for route in (_before(observed, ledger.window) if ledger.window else ())
        if route.destination not in there and route.destination not in ours
    )
    return tuple({route.destination: route for route in (*ledger.lost, *new)}.values())


def still_lost(view: VpcView, table: Table, ledger: Ledger) -> tuple[ForeignRoute, ...]:
    """Return those that are neither dismissed nor back. A lagging read may show one as back."""
    return tuple(
        route
        for route in ledger.lost
        if route.dismiss == view.call.dismiss
        and not (route.destination in table.by_destination and view.time.reached(route.at + GRACE))
    )


def warnings(view: VpcView, table: Table, routes: tuple[ForeignRoute, ...]) -> list[str]:
    return [
        f"{route.destination} in {table.id} has been missing since a write to that table; if its"
        f" owner deleted it, change the annotation {api.DISMISS_ANNOTATION}; if not, restore it: "
        + _cure(view, table, route.route)
        for route in routes
        if route.destination not in table.by_destination
    ]
