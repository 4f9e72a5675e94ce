"""Version 0.1 recorded no findings, but the status that it left tells them."""

from collections.abc import Mapping

from function.api.status import Condition, ConditionType, PeeringStatus, Reason
from function.state.records import Finding
from function.topology.flows import Verdict


def of_flow(name: str, conditions: Mapping[str, Condition], status: object) -> Finding | None:
    last = conditions.get(ConditionType.REACHABLE)
    if last is None or last.reason not in (*Verdict, Reason.STALE_READ):
        return None
    if isinstance(status, PeeringStatus):
        return next(
            (Finding(verdict=f.verdict) for f in status.flows or () if f.name == name), None
        )
    return None if last.reason == Reason.STALE_READ else Finding(verdict=Verdict(last.reason))


def has_read_peer(conditions: Mapping[str, Condition]) -> bool:
    last = conditions.get(ConditionType.RETURN_ROUTED)
    return last is not None and last.status is not None
