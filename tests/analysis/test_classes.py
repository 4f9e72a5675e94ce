"""A trace of classes says what a trace of each pair of hosts says."""

import itertools

import pytest

from function.analysis import classes
from tests.analysis.comparison import report
from tests.analysis.estates import Generator


def _said(files, question):
    found = report(files, question)
    # The hops of one point come in another order, and an ACL's free numbers are given out in it.
    hops = sorted(repr(hop.but(cures=())) for hop in found.hops)
    return found.verdict, hops, found.blocked


@pytest.mark.parametrize("seed", range(20))
def test_between_whole_vpcs_and_inside_one(monkeypatch, seed):
    estate = Generator(seed)
    questions = [
        estate.question()._replace(source=source.id, to=to, groups=(), vpc=None)
        for source, other in itertools.product(estate.vpcs[:2], repeat=2)
        for to in (other.id, str(other.cidrs[0]))
    ]
    joined = [_said(estate.files, question) for question in questions]

    monkeypatch.setattr(classes, "of", lambda _, hosts, *__: list(hosts))

    assert joined == [_said(estate.files, question) for question in questions]
