"""What the function reports of the objects that it is called for."""

import pytest

from function.metrics import Fleet, XrState


@pytest.mark.parametrize(("poll", "seconds"), [(60, 360), (15, 120)], ids=["six polls", "2 min"])
def test_an_object_that_is_no_longer_called_for_leaves_the_metrics(poll, seconds):
    now = 0
    fleet = Fleet(lambda: now)
    fleet.note(XrState("VpcPeering", "team-a", "db", "Blocked", False, poll, (("db", "Blocked"),)))

    def values():
        return [sum(sample.value for sample in family.samples) for family in fleet.collect()]

    now = seconds - 1
    assert values() == [1, 1, 1, 1]
    now = seconds
    assert values() == [0, 0, 0, 0]
