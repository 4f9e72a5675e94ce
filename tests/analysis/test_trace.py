"""The trace and the evaluator agree on random estates. ESTATES sets how many there are.

Each has EKS nodes, pods and load balancers, and is asked about two flows. The two must agree on the
verdict, the blocking hops and the blocked addresses. With one read on its path hidden, no flow may
be Reachable. Names are left to the tables in tests/commands/check.
"""

import os
import random
from collections import Counter
from dataclasses import replace

import pytest

from function.analysis import classes, filters, legs, pods, services, trace
from function.topology import routing
from function.topology.spans import NOTHING, Spans
from tests.analysis.comparison import differences, report, traced
from tests.analysis.estates import Generator
from tests.analysis.evaluator import evaluate
from tests.analysis.gaps import GAPS, with_gap

SEEDS = range(int(os.environ.get("ESTATES", "300")))
VERDICTS = ("Reachable", "Partial", "Blocked", "Unknown")
HOPS = (
    *("SourceGroups", "SourceAcl", "Route", "Connection", "Destination", "DestinationAcl"),
    *("DestinationGroups", "ReplyAclOut", "ReplyRoute", "ReplyAclIn", "Listener"),
)
ONWARD_HOPS = [f"Onward{hop}" for hop in HOPS if "Acl" in hop or "Groups" in hop]
RULES = (
    *("pod as its node", "pod as itself", "branch pod as its node", "branch pod as itself"),
    *("range of pods", "range with pods"),
    *("ELB app", "ELB classic", "ELB net", "client kept", "client not kept"),
)


def cases(seeds, questions=2):
    for seed in seeds:
        generator = Generator(seed)
        for _ in range(questions):
            question = generator.question()
            yield seed, generator.files, question, evaluate(generator.files, question)


def answer_of(seed, files, question):
    try:
        return traced(files, question)
    except Exception as error:
        error.add_note(f"seed {seed}: {question}")
        raise


@pytest.mark.thorough
def test_the_trace_agrees_with_the_evaluator():
    seen = Counter()
    for seed, files, question, expected in cases(SEEDS):
        found = differences(expected, answer_of(seed, files, question))
        assert not found, "\n".join([f"seed {seed}: {question}", *found])
        seen.update([expected.verdict, *expected.met, *{hop for hop, _ in expected.blocks}])
        seen["warning"] += expected.warning
    print(dict(seen))
    questions = sum(seen[verdict] for verdict in VERDICTS)
    assert [verdict for verdict in VERDICTS if seen[verdict] < questions * 0.05] == []
    assert [hop for hop in (*HOPS, "warning") if seen[hop] < questions * 0.02] == []
    assert [rule for rule in RULES if seen[rule] < questions * 0.005] == []
    assert [hop for hop in ONWARD_HOPS if seen[hop] < questions * 0.003] == []


def test_what_was_not_read_neither_passes_nor_blocks():
    mattered = Counter()
    for seed, files, question, whole in cases(SEEDS[::2], questions=1):
        choices, reachable = random.Random(seed), whole.verdict == "Reachable"
        for gap in GAPS if reachable else [choices.choice(GAPS)]:
            rest, lost = with_gap(files, gap, choices)
            if not (rest and lost):
                continue
            found, case = answer_of(seed, rest, question), f"seed {seed}, gap {gap}: {question}"
            used = any(all(lost.intersection(ids) for ids in options) for options in whole.needs)
            assert found.verdict != "Reachable" or (reachable and not used), case
            # A node's address can be blocked for its pods, and open for itself.
            assert not found.blocked & (whole.unblocked - whole.blocked), case
            mattered[gap] += reachable and used
    print(dict(mattered))
    assert [gap for gap in GAPS if mattered[gap] < len(SEEDS) * 0.01] == []


def test_an_internet_gateway_drops_the_private_part_of_a_wide_range():
    """No random range is wide enough to hold both private and public addresses."""
    generator = Generator(0)
    vpc = generator.vpcs[0]
    for reply in generator.files.values():
        for table in reply.get("RouteTables", ()):
            table["Routes"] = [{"DestinationCidrBlock": "0.0.0.0/0", "GatewayId": "igw-0a1b2c3d"}]
    question = generator.question()._replace(
        source=vpc.id, to="192.168.0.0/15", groups=(), vpc=None
    )
    hops = [hop for hop in report(generator.files, question).hops if hop.hop == "Route"]
    assert {(hop.outcome, hop.addresses) for hop in hops} == {
        ("Blocks", ("192.168.0.0/16",)),
        ("Unknown", ("192.169.0.0/16",)),
    }


def with_cni(**settings):
    return lambda old: (
        lambda vpc, interfaces, cni, *a: old(vpc, interfaces, cni._replace(**settings), *a)
    )


def changing(change):
    return lambda old: lambda *a, **k: change(old(*a, **k))


BREAKS = {
    "the shortest prefix wins": (routing, "by_prefix", lambda old: lambda *a: old(*a)[::-1]),
    "the last entry of an ACL decides": (
        filters,
        "decide",
        lambda old: lambda entries, *a: old(entries[::-1], *a),
    ),
    "replies go to one port only": (filters, "EPHEMERAL", lambda _: Spans.between(32768, 32768)),
    "the warning misses the last port": (
        filters,
        "UNPRIVILEGED",
        lambda _: Spans.between(1024, 65534),
    ),
    "a rule that names a group allows nobody": (
        filters,
        "matching",
        lambda old: lambda *a, **k: [rule._replace(references=()) for rule in old(*a, **k)],
    ),
    "an internet gateway passes private addresses on": (legs, "_PRIVATE", lambda _: NOTHING),
    "some blocked pairs are not listed": (
        trace,
        "_blocked",
        lambda old: lambda stopped: old(stopped)[:1],
    ),
    "a class has several ACLs": (classes, "_acl", changing(bool)),
    "a class has tables that differ": (
        classes,
        "of",
        lambda old: lambda topology, hosts, _, shared: old(topology, hosts, lambda *_: 0, shared),
    ),
    "pods always leave as themselves": (pods, "leaving", with_cni(external_snat=True)),
    "external SNAT is ignored": (pods, "leaving", with_cni(external_snat=False)),
    "a pod's own groups never count": (pods, "leaving", with_cni(standard=True)),
    "a pod's own groups always count": (pods, "leaving", with_cni(standard=False)),
    "a node's ports are Linux's": (
        pods.Pods,
        "_as_node",
        changing(lambda h: replace(h, masks=False)),
    ),
    "a node has no groups": (pods.Pods, "_as_node", changing(lambda h: replace(h, groups=None))),
    "no subnet is the pods'": (pods.Pods, "_only_pods", changing(lambda _: set())),
    "a load balancer takes any port": (services, "door", changing(lambda d: d._replace(hops=()))),
    "a flow ends at an NLB": (services, "door", changing(lambda d: d._replace(targets=()))),
    "only one target is tried": (
        services,
        "door",
        changing(lambda d: d._replace(targets=d.targets[:1])),
    ),
    "a target has the listener's port": (filters.Packets, "to", lambda _: lambda self, port: self),
    "a rule that names the NLB's group admits nobody": (
        legs.Tracer,
        "_onward",
        lambda old: lambda self, a, balancer, *b: old(self, a, replace(balancer, groups=()), *b),
    ),
}


@pytest.mark.parametrize(("module", "name", "broken"), BREAKS.values(), ids=BREAKS)
def test_a_broken_trace_is_noticed(monkeypatch, module, name, broken):
    monkeypatch.setattr(module, name, broken(getattr(module, name)))
    assert any(
        differences(expected, traced(files, question))
        for _, files, question, expected in cases(range(300))
    )
