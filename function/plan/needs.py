"""What a call must see: other objects of the cluster, and a part of AWS."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from function import ack, api
from function.ack import records
from function.api.status import Phase
from function.plan import identity
from function.plan.inputs import Call, NetworkCall, PeeringCall
from function.plan.outputs import RefusalError
from function.snapshot import End, Query

NETWORKS = f"{records.KEY_PREFIX}networks"
CONNECTIONS = f"{records.KEY_PREFIX}connections/"
TABLES = f"{records.KEY_PREFIX}tables/"
PEERINGS = f"{records.KEY_PREFIX}peerings/"
NAMED_TABLE = f"{records.KEY_PREFIX}name/"
REFERENCE = f"{records.KEY_PREFIX}reference/"

_PEERINGS_EVERY = 4  # Polls. Refused peerings have no label, so all of the cluster's are listed.


@dataclass(frozen=True)
class Lookup:
    """A required resource: one by name, or all with some labels."""

    api_version: str
    kind: str
    name: str | None = None
    namespace: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)


def source(call: PeeringCall | NetworkCall) -> End | None:
    if isinstance(call, NetworkCall):
        return End(call.spec.vpc_id, call.spec.region, call.spec.account_id)
    return identity.known_source(call)


def all_tables(vpc: str) -> dict[str, Lookup]:
    """Return the listing that a writer needs before a change. Others' objects have no label."""
    return {TABLES + vpc: Lookup(ack.API_VERSION, ack.TABLE)}


def all_peerings() -> dict[str, Lookup]:
    return {PEERINGS + kind: Lookup(api.API_VERSION, kind) for kind in (api.PEERING, api.CLAIMED)}


def lookups(call: PeeringCall | NetworkCall, now: float) -> dict[str, Lookup]:
    """Return the objects that the call needs, by key."""
    wanted = {NETWORKS: Lookup(api.API_VERSION, api.NETWORK)}
    if end := source(call):
        labels = {records.vpc_label(end.vpc): "true"}
        wanted[CONNECTIONS + end.vpc] = Lookup(ack.API_VERSION, ack.CONNECTION, labels=labels)
        # Once asked for, a listing stays asked for, so that the requirements settle.
        if call.neighbours.tables is not None:
            wanted |= all_tables(end.vpc)

    if isinstance(call, NetworkCall):
        due = now // call.settings.poll_interval % _PEERINGS_EVERY == 0 and not _writing(call)
        if due or call.past.generation != call.generation or call.neighbours.refused is not None:
            wanted |= all_peerings()
    elif spec := call.spec:
        refs = [(ack.VPC, ref.name) for ref in (spec.source_vpc_ref, spec.peer_vpc_ref) if ref]
        for table in spec.tables:
            refs += [(r.target_ref.kind, r.target_ref.name) for r in table.routes if r.target_ref]
            name = call.owner.table_name(table.name)
            if table.name not in call.composed.tables or name in call.neighbours.named_tables:
                wanted[NAMED_TABLE + name] = Lookup(
                    ack.API_VERSION, ack.TABLE, name, call.namespace
                )
        for kind, name in refs:
            wanted[f"{REFERENCE}{kind}/{name}"] = Lookup(
                ack.API_VERSION, kind, name, call.namespace
            )
    return wanted


def _writing(call: Call) -> bool:
    return any(table.ledger and table.ledger.window for table in call.composed.borrowed.values())


def query(call: PeeringCall | NetworkCall, now: float) -> Query | None:
    """Return what the call needs of AWS, or None if it cannot tell yet."""
    end = source(call)
    if end is None:
        return None
    past = call.past
    settled = (
        past.generation == call.generation and past.status and past.status.phase is Phase.READY
    )
    poll = call.settings.poll_interval

    if isinstance(call, NetworkCall):
        selectors = (c.request.selector for c in call.neighbours.connections)
        subnets = call.spec.uses_subnets or any(s and s.uses_subnets for s in selectors)
        # A network sees an acceptance for its tenants, so it is in a hurry whenever one waits.
        waiting = any(c.record.state is None for c in call.neighbours.connections)
        return Query(end, _max_age(call, poll, bool(settled) and not waiting), subnets)

    network = call.neighbours.networks.get(end.vpc)
    offer = network and network.spec and network.spec.route_table_selector
    selector = call.spec and call.spec.selector
    subnets = bool(selector and (selector.uses_subnets or (offer and offer.uses_subnets)))
    current = call.composed.connection
    peer = None
    if call.spec and (current is None or current.record.ended):
        try:
            peer = identity.resolve(call, call.spec).peer
        except RefusalError:
            peer = None
    age = _max_age(call, poll, bool(settled))
    if past.is_imminent(past.conditions, now):
        age = min(age, poll / 10)
    return Query(end, age, subnets, peer, current.known_id if current else None)


def _max_age(call: Call, poll: float, settled: bool) -> float:
    if _writing(call):
        return 0
    return poll * (0.9 if settled else 1 / 3)
