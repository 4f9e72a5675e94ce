"""Turn intents into ACK's objects, and into a route set."""

from dataclasses import replace

from function.plan.intents import Intents, Written
from function.plan.types.call import VpcView
from function.writers.ack import writer as ack
from function.writers.route_set import writer as route_set


def write(view: VpcView, intents: Intents) -> Written:
    by_ack = ack.write(view, intents)
    by_set = route_set.write(view, intents.route_set) if intents.route_set else Written()
    by_set.changes.add(by_ack.changes)
    return replace(by_set, tables=by_ack.tables)
