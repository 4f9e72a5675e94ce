"""The stateful property test. HISTORIES sets how many to run, and HISTORIES_SEED which.

In a history of routes:

- Tenants create, edit and delete peerings. One asks for far too many routes, and one sets Orphan
  and deletes at once. A second cluster runs copies.
- A network comes and goes. Peers accept and delete connections, and gain ranges. Their owners close
  and open a group, an ACL and the route back. Other tools edit tables, and retarget our routes.
- AWS fails, answers a write that worked with an error, or gives empty or short replies. Reads of
  AWS and Kubernetes lag by up to 3 s.
- ACK and the function's replicas restart. The route controller is killed, or runs twice.

It fails if a live peering loses a route or a deleted one leaves one; if a foreign edit is undone
outside the one exception; if a peering is Ready 90 s after its flow was blocked and the last bad
read ended; if a bad read alone changes a verdict; or if it does not settle and stay so. One known
limit is let pass: subnetTags picks the main table if the first two reads both lack the subnet's.

In a history of grants, up to three tenants share a connection, in one or two accounts and regions:

- Tenants declare and edit flows, both ways, and some expire. They move and delete their peerings.
- Both networks come, go, and edit their offers. The connection ends. Crossplane is down.
- Another tool adds and removes rules, associations and authorizations, its own and ours.
- The controller is killed at a write, loses replies, stops, or runs twice. Reads fail, lag or are
  empty.

It fails if something foreign is removed, something opens with no offer or no connection, or a live
flow loses what it had; if with Crossplane down a rule outlives its consent by 40 s, or a zone by
three minutes; or if at rest something that is owed is not open, or something of ours is left over.
One race is let pass: the owner associates or authorizes a zone that the controller has on record.

The other tests each break one safeguard, and require that the histories notice.
"""

import os

import pytest
from hypothesis import Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from function.aws import cache
from function.compose import missing
from function.compose.peering import evidence
from function.controller.grants import decide
from function.controller.ownership import Ownership
from function.policy import access, capacity
from function.state import objects
from tests.histories.grants import GrantsHistory
from tests.histories.machine import TOTALS
from tests.histories.verdicts import VerdictsHistory
from tests.support import calls


def _run(count, seed_number, history=VerdictsHistory):
    machine = seed(seed_number)(type("Run", (history,), {}))
    limits = settings(
        max_examples=count,
        stateful_step_count=25,
        derandomize=False,
        phases=[Phase.generate],
        report_multiple_bugs=False,
    )
    run_state_machine_as_test(machine, settings=limits)


def _search(first_seed, history):
    """Try seeds in turn, from one that meets the fault soon."""
    for seed_number in range(first_seed, first_seed + 50):
        _run(4, seed_number, history)


def test_no_history_breaks_a_promise(capsys):
    count = int(os.environ.get("HISTORIES", "15"))
    TOTALS.clear()
    TOTALS["replayed"] -= int(calls.metric("calls_total", outcome="replayed"))

    _run(count, int(os.environ.get("HISTORIES_SEED", "0")))

    TOTALS["replayed"] += int(calls.metric("calls_total", outcome="replayed"))
    with capsys.disabled():
        print(f"\n{dict(TOTALS)}")
    assert TOTALS["histories"] >= count
    assert TOTALS["routes_written"] > count
    met = ("kills", "doubled", "retargets", "replayed", "items_left_out", "greedy_peerings")
    met += ("second_clusters", "orphans", "new_ranges", "lost_replies", "routes_left_out")
    met += ("flows", "bad_reads_of_flows", "verdicts_changed")
    assert [name for name in met if not TOTALS[name]] == []


async def _here(work):
    return work()


def test_no_history_of_grants_breaks_a_promise(capsys, monkeypatch):
    # The sandbox answers at once, so a thread for each read would only take a fifth of the time.
    monkeypatch.setattr(cache, "_in_thread", _here)
    count = int(os.environ.get("HISTORIES", "15"))
    TOTALS.clear()

    _run(count, int(os.environ.get("HISTORIES_SEED", "0")), GrantsHistory)

    with capsys.disabled():
        print(f"\n{dict(TOTALS)}")
    assert TOTALS["grant_histories"] >= count
    met = ("rules_opened", "zones_opened", "closed", "enjoyed", "open_at_rest", "outages")
    met += ("foreign_zone_edits", "grant_kills", "grant_replies_lost", "grants_doubled")
    met += ("moves_finished", "empty_replies")
    assert [name for name in met if not TOTALS[name]] == []


def _no_grace(monkeypatch):
    """Believe a short reply at once."""
    monkeypatch.setattr(missing, "GRACE", 0)
    monkeypatch.setattr(objects, "GRACE", 0)


def _no_limits(monkeypatch):
    """Give every peering all the room that it asks for."""
    monkeypatch.setattr(capacity, "refusals", lambda *_: {})


def _no_ownership_check(monkeypatch):
    """Delete a recorded route wherever it now leads, as Terraform does."""
    monkeypatch.setattr(Ownership, "is_there", lambda self, _, slot: self.seen(slot))


def _no_record(monkeypatch):
    """Forget which routes are the controller's own."""
    monkeypatch.setattr(Ownership, "owned", lambda *_: set())


def _no_doubt(monkeypatch):
    """Take a flow's verdict from whatever the last read showed."""
    monkeypatch.setattr(evidence, "review", lambda _, now, __: now)


def _first_verdict_stays(monkeypatch):
    """Never believe a later read of a flow."""
    monkeypatch.setattr(evidence, "review", lambda before, now, _: before or now)


@pytest.mark.parametrize(
    ("breakage", "finding", "first_seed"),
    [
        (_no_grace, "made twice|was cut", 8),
        (_no_limits, "passed its cap", 2),
        (_no_ownership_check, "the foreign route .* was undone", 2),
        (_no_record, "a deleted peering left", 1),
        (_no_doubt, "a bad read changed", 1),
        (_first_verdict_stays, "Ready, though|once all is quiet", 1),
    ],
    ids=["grace", "room", "ownership", "record", "doubt", "verdict"],
)
def test_the_histories_catch_a_broken_safeguard(monkeypatch, breakage, finding, first_seed):
    breakage(monkeypatch)

    with pytest.raises(AssertionError, match=finding):
        _search(first_seed, VerdictsHistory)


def _any_rule_is_ours(monkeypatch):
    """Ignore a rule's tags."""
    monkeypatch.setattr(decide._Turn, "_is_ours", lambda *_: True)


def _any_zone_is_ours(monkeypatch):
    """Answer for an association that was there before."""
    keep = decide._Turn._keep

    def claiming(self, key, wish):
        if key.startswith("Z") and self._shown(key):
            self._held.setdefault(key, decide.Held())
        keep(self, key, wish)

    monkeypatch.setattr(decide._Turn, "_keep", claiming)


def _any_port_is_offered(monkeypatch):
    """Ignore an entry's ports."""
    misses = access._misses
    monkeypatch.setattr(
        access, "_misses", lambda *args: (m for m in misses(*args) if not m.startswith("tcp"))
    )


def _the_function_is_trusted(monkeypatch):
    """Keep all that a grant lists, without asking the networks again."""
    wishes, given = decide.wishes, access.Consent(access.Answer.GIVEN)
    monkeypatch.setattr(
        decide, "wishes", lambda *a: {k: w._replace(consent=given) for k, w in wishes(*a).items()}
    )


def _nothing_is_shared(monkeypatch):
    """Close what one grant leaves, though another wants it."""
    monkeypatch.setattr(
        decide._Turn, "_leave", lambda self, key, **_: self._close(key, self._held[key])
    )


def _authorizations_stay(monkeypatch):
    """Forget an authorization that has served, and do not delete it."""

    def forget(self, key):
        self._set(key, authorized=not self._shown(key))

    monkeypatch.setattr(decide._Turn, "_unauthorize", forget)


@pytest.mark.parametrize(
    ("breakage", "finding", "first_seed"),
    [
        (_any_rule_is_ours, "the foreign Rule.* was removed or changed", 3),
        (_any_zone_is_ours, "the foreign .*association.* was removed", 3),
        (_any_port_is_offered, "was opened with no offer|outlived its consent|is left over", 1),
        (_the_function_is_trusted, "outlived its consent|was opened with no", 1),
        (_nothing_is_shared, "a live flow lost", 4),
        (_authorizations_stay, "the authorization for .* is left over", 1),
    ],
    ids=["tags", "zone", "offer", "consent", "sharing", "authorization"],
)
def test_the_histories_catch_a_broken_grant(monkeypatch, breakage, finding, first_seed):
    breakage(monkeypatch)

    with pytest.raises(AssertionError, match=finding):
        _search(first_seed, GrantsHistory)
