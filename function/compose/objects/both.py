"""Turn intents into ACK's objects, and into a route set."""

from dataclasses import replace

from function.compose.call import VpcView
from function.compose.intents import Intents, Written
from function.compose.objects import ack_writer as ack
from function.compose.objects import set_writer as route_set


def write(view: VpcView, intents: Intents) -> Written:
    by_ack = ack.write(view, intents)
    by_set = route_set.write(view, intents.route_set) if intents.route_set else Written()
    by_set.changes.add(by_ack.changes)
    return replace(by_set, tables=by_ack.tables)
