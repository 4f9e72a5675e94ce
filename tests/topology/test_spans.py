"""Spans behave as the sets that they stand for."""

import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from function.topology.spans import Spans

BOUNDS = st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), max_size=4)


def _members(bounds):
    return {number for first, last in bounds for number in range(first, last + 1)}


@pytest.mark.parametrize("combine", [operator.or_, operator.and_, operator.sub])
@given(one=BOUNDS, other=BOUNDS)
def test_spans_combine_like_sets(combine, one, other):
    spans = (Spans.union(Spans.between(*each) for each in bounds) for bounds in (one, other))

    assert _members(combine(*spans)) == combine(_members(one), _members(other))
