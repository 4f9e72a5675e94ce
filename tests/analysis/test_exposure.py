"""`exposure` and the evaluator agree on random estates. ESTATES sets how many there are.

Each sampled packet that the evaluator lets through must be in a path, and the packets at the edges
of each path must get through. A read that fails must hide no path.
"""

import os
import random
from collections import Counter

import pytest

from function.analysis import legs, pods
from function.analysis.exposure import paths, reach, sites, traffic
from function.analysis.hops import Cause
from function.topology.flows import Cni
from function.topology.spans import Spans
from tests.analysis.estates import Generator
from tests.analysis.exposed import Hops, exposure, invented, missed
from tests.analysis.test_trace import changing, with_cni

SEEDS = range(int(os.environ.get("ESTATES", "150")))
RULES = ("yes", "maybe", "no", "listener", "one way", "by group", "pods' subnet")
LOSSES = ("SecurityGroups", "NetworkAcls", "NetworkInterfaces", "Listeners", "Entries", "a place")


def case(seed):
    choices = random.Random(seed)
    cni = Cni(external_snat=choices.random() < 0.2, standard=choices.random() < 0.4)
    return Generator(seed).files, cni, choices


def differences(seed, met=None):
    files, cni, choices = case(seed)
    hops, found = Hops(files, cni), exposure(files, cni).paths
    lines = [*missed(hops, found, choices), *invented(hops, found, choices)]
    if met is not None:
        met.update(set(+hops.met))
    return lines


@pytest.mark.thorough
def test_the_paths_have_just_the_packets_that_get_through():
    met = Counter()
    for seed in SEEDS:
        assert not (lines := differences(seed, met)), f"seed {seed}: {lines[0]}"
    print(dict(met))
    assert [rule for rule in RULES if met[rule] < len(SEEDS) * 0.05] == []


def test_what_was_not_read_hides_no_path():
    mattered = Counter()
    for seed in SEEDS[::2]:
        files, cni, choices = case(seed)
        lost = LOSSES[seed // 2 % len(LOSSES)]
        place = choices.choice(sorted({path.parent for path in files}))
        rest = {
            path: {key: items for key, items in reply.items() if key != lost}
            if path.parent == place or lost == "Listeners"
            else reply
            for path, reply in files.items()
            if not (lost == "a place" and path.parent == place)
        }
        if not (rest := {path: reply for path, reply in rest.items() if reply}):
            continue
        whole, found = exposure(files, cni), exposure(rest, cni)
        known = {connection.id for connection in found.connections}
        paths_ = [*found.paths, *(path for path in whole.paths if path.connection not in known)]
        assert not list(missed(Hops(files, cni), paths_, choices, sure=False)), (seed, lost)
        if set(paths_) != set(whole.paths):
            assert not found.complete, (seed, lost)
            mattered[lost] += 1
    assert set(mattered) == set(LOSSES)


BREAKS = {
    "a reply needs the lowest port": (
        traffic,
        "delivered",
        lambda old: lambda t: old(t - traffic.of(256, Spans.between(2, 65535))),
    ),
    "TCP needs no reply": (traffic, "delivered", lambda _: lambda t: t & traffic.REQUESTS),
    "UDP needs a reply": (
        traffic,
        "delivered",
        lambda old: lambda t: old(t) if t & traffic.REPLIES else Spans(),
    ),
    "an ACL is read in one direction": (traffic, "of_acl", lambda old: lambda a, _: old(a, a)),
    "only TCP and UDP are listed": (
        traffic,
        "by_protocol",
        changing(lambda parts: [p for p in parts if p[0] in ("all", "tcp", "udp")]),
    ),
    "every route leads to the connection": (legs, "judge", changing(lambda _: Cause.ALLOWED)),
    "a gateway drops replies": (
        legs,
        "judge",
        changing(lambda cause: Cause.MISROUTED if cause is Cause.NOT_MODELLED else cause),
    ),
    "a rule that names a group allows nobody": (
        sites.Site,
        "_rules",
        changing(lambda rules: rules._replace(by_group={})),
    ),
    "a group with no member sends nothing": (sites.Site, "newcomers", changing(lambda _: [])),
    "outbound rules allow all": (reach._Crossing, "_egress", changing(lambda _: traffic.OPEN)),
    "pods leave as themselves": (pods, "leaving", with_cni(external_snat=True)),
    "external SNAT is ignored": (pods, "leaving", with_cni(external_snat=False)),
    "a load balancer takes any port": (reach, "_listening", changing(lambda _: reach._PLAIN)),
    "a doubt is forgotten": (traffic, "assumed", changing(lambda p: p._replace(doubts=()))),
    "merging drops a path": (paths, "_joined", changing(lambda boxes: boxes[:1])),
    "merging joins unlike paths": (
        paths,
        "_joined",
        changing(lambda boxes: [tuple(map(Spans.union, zip(*boxes, strict=True)))]),
    ),
}


@pytest.mark.parametrize(("module", "name", "broken"), BREAKS.values(), ids=BREAKS)
def test_a_broken_exposure_is_noticed(monkeypatch, module, name, broken):
    monkeypatch.setattr(module, name, broken(getattr(module, name)))
    assert any(map(differences, range(300)))
