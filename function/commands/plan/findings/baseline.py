"""Tell the faults that a change brings from those that its base has anyway."""

from function.api.network import NetworkSpec
from function.api.status import Reason
from function.commands.plan.engine.preview import Preview
from function.commands.plan.engine.xr import PlannedXr
from function.commands.plan.findings import flows
from function.commands.plan.findings.outcome import Outcome
from function.commands.plan.findings.results import Result, Verdict
from function.topology.flows import Verdict as FlowVerdict

_OF_PARTS = (Reason.PAIRS_IN_TROUBLE, *FlowVerdict)
_MILDEST_FIRST = (FlowVerdict.UNKNOWN, FlowVerdict.PARTIAL, FlowVerdict.BLOCKED)


def excuse(change: Preview, outcome: Outcome, empty: Preview, baseline: Outcome) -> Outcome:
    """Return the outcome of a change, given that of an empty change to the same base."""
    old = {result.title: result for result in baseline.results}

    def judged(result: Result) -> Result:
        if result.verdict.is_fine or result.broken_flows or result.title not in old:
            return result
        faults = _faults(change, result)
        return result.but(as_before=bool(faults) and faults <= _faults(empty, old[result.title]))

    return outcome.but(results=tuple(map(judged, outcome.results)))


def _faults(preview: Preview, result: Result) -> set[object]:
    """Return what keeps an XR from being Ready, as values that two previews can compare."""
    xr = preview.xrs[result.owner]
    # What could not be judged may be refused by any edit of a network.
    specs = (each.declared.spec for each in preview.living)
    rules = str([spec for spec in specs if isinstance(spec, NetworkSpec)])

    def fault(what: object, verdict: Verdict, reason: str) -> object:
        return what, verdict, reason, verdict is Verdict.UNKNOWN and rules

    parts = {
        *(fault(p.vpc_ids, p.verdict, p.reason) for p in result.pairs if not p.verdict.is_fine),
        *_of_flows(xr),
    }
    if result.verdict.is_fine or (parts and result.reason in _OF_PARTS):
        return parts
    # Only the first cause shows, so an edit of the XR itself could hide a second.
    return {fault(repr(xr.declared.spec), result.verdict, result.reason), *parts}


def _of_flows(xr: PlannedXr) -> set[object]:
    """Return each failing flow with its verdict and the milder ones, so that better is fewer."""
    spec, plan = xr.peering, xr.plan
    if not (spec and plan):
        return set()
    declared = {flow.name: repr(flow) for flow in spec.flows}
    return {
        (declared[flow.name], verdict)
        for flow in plan.flows
        if flows.fails(flow)
        for verdict in _MILDEST_FIRST[: _MILDEST_FIRST.index(flow.verdict) + 1]
    }
