"""How far an object is in its life: new, stuck, failing, or left without its resource."""

from collections.abc import Mapping

from function.api.status import ConditionType, Reason
from function.plan.types import records
from function.plan.types.call import GRACE, Call, Condition, VpcView
from function.plan.types.objects import Observed, ObservedConnection
from function.plan.types.result import Changes, Plan


def is_old(view: VpcView, observed: Observed) -> bool:
    return view.time.reached(observed.created + GRACE)


def is_stuck(view: VpcView, observed: Observed) -> bool:
    """Tell whether ACK will never give an object an ID, so that it must be replaced."""
    if observed.id:
        return False
    if observed.recorded_id:
        return True  # It has lost its status, and is not adopted again.
    # ACK keeps the account of its first try, and says nothing once the namespace has another.
    elsewhere = view.live and observed.account not in (None, view.vpc.account)
    return (observed.adopted or elsewhere) and is_old(view, observed)


def has_vanished(view: VpcView, observed: Observed) -> bool:
    """Tell whether the object's resource is gone, or has been missing for the whole grace."""
    id_, vpc, reliance = observed.known_id, view.vpc, observed.reliance
    if id_ is None or not view.live:
        return False
    if vpc.shows(id_):
        # An endpoint that fails at once is not made again at once.
        return id_ in vpc.endpoints.keys() - vpc.live_endpoints.keys() and is_old(view, observed)
    if observed.deleting:
        # No call records anything on it now, so ACK is the second witness.
        return "NotFound" in (observed.error or "")
    if id_ not in reliance.missing:
        return False
    end = reliance.missing[id_] + GRACE
    return reliance.unread_since >= end if reliance.unread_since else view.time.reached(end)


def has_ended(view: VpcView, obj: ObservedConnection) -> bool:
    """Tell whether another XR's connection has ended."""
    seen = view.vpc.connections.get(obj.known_id or "")
    return obj.record.ended or (seen.state.ended if seen else has_vanished(view, obj))


def is_kept_for_others(call: Call, obj: ObservedConnection | None) -> bool:
    """Tell whether a connection's object retains it only because another peering used it."""
    held = obj is not None and obj.retain and obj.record.sole and not obj.record.ended
    return held and not call.orphan


def let_go(key: str, observed: Observed, *, retain: bool) -> Changes:
    """Drop an object, once it has the deletion policy that it should leave with."""
    ready = observed.retain == retain or observed.id is None
    return Changes(dropped={key}) if ready else Changes(retain={key: retain})


def keeping(call: Call) -> str:
    """Return the field that has an orphan's objects retained, for a message."""
    return "deletionProtection" if call.protected else "deletionPolicy: Orphan"


def is_retained(call: Call, plan: Plan) -> bool:
    """Tell whether deletionProtection would still keep something in AWS."""
    routed, before = plan.conditions.get(ConditionType.ROUTED), call.past.status
    lifting = before and before.retained and routed and routed.reason == Reason.WAITING_FOR_POLICY
    return call.protected or bool(lifting)


def own_tags(view: VpcView, name: str, given: Mapping[str, str]) -> dict[str, str]:
    return {"Name": name, **given, records.OWNER_TAG: view.tag}


def settable(tags: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if not key.startswith("aws:")}


def failure(view: VpcView, obj: Observed | None, doing: str, reason: Reason) -> Condition | None:
    """Return ACK's error for an object, and the cause if that is the namespace's account."""
    error = obj and obj.error and Condition(False, reason, f"cannot {doing}: {obj.error}")
    return wrong_account(view, obj, doing) or error or None


def wrong_account(view: VpcView, obj: Observed | None, doing: str) -> Condition | None:
    vpc = view.vpc
    if obj is None or not (view.live and vpc.account):
        return None
    error, ids = obj.error or "", {"Vpc": vpc.id}
    if obj.adopting and vpc.shows(obj.adopting):
        ids |= dict.fromkeys(("VpcPeeringConnection", "RouteTable"), obj.adopting)
    # ACK cannot find what the checker has just seen.
    blind = any(f"Invalid{kind}ID.NotFound" in error and id_ in error for kind, id_ in ids.items())
    if not blind and obj.account in (None, vpc.account):
        return None
    return Condition(
        False,
        Reason.WRONG_ACCOUNT,
        f"cannot {doing}: {vpc.id} is in account {vpc.account}, but ACK maps the namespace"
        f" {obj.namespace} to {obj.account or 'another'}; set the namespace's"
        " services.k8s.aws/owner-account-id annotation",
    )
