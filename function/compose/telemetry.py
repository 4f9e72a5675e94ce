"""What a call leaves in the log and in the metrics."""

import traceback
from pathlib import Path

from crossplane.function import logging

from function import metrics
from function.api.status import ConditionType, PeeringStatus
from function.compose.call import Call
from function.compose.result import Plan
from function.state.owner import Owner
from function.topology.flows import Verdict


def state_of(call: Call, plan: Plan) -> metrics.XrState:
    flows = plan.status.flows or () if isinstance(plan.status, PeeringStatus) else ()
    return metrics.XrState(
        call.owner.kind,
        call.owner.namespace,
        call.owner.name,
        plan.status.phase,
        reachable=plan.conditions[ConditionType.AWS_REACHABLE].status is not False,
        poll=plan.poll,
        flows=tuple((f.name, f.verdict) for f in flows if f.verdict is not Verdict.REACHABLE),
    )


def note(state: metrics.XrState | None, plan: Plan | None) -> None:
    if state is None:
        return
    metrics.FLEET.note(state)
    for event in plan.events if plan else ():
        log, xr = logging.get_logger(), str(Owner(state.namespace, state.name, state.kind))
        (log.warning if event.warning else log.info)(event.message, reason=str(event.reason), xr=xr)


def crashed(owner: Owner | None, error: Exception) -> None:
    # The SDK's tracebacks show local variables, and a request can hold another step's secrets.
    frames = reversed(traceback.extract_tb(error.__traceback__)[-6:])
    logging.get_logger().error(
        "cannot plan",
        xr=str(owner),
        error=f"{type(error).__name__}: {str(error)[:300]}",
        at=[f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames],
    )
