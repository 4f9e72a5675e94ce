"""plan --base predicts exactly what a sync of random edits and deletions then writes to AWS."""

import json
import os
from random import Random

import pytest

from tests.commands.plan import changes
from tests.support.world import READER

CHANGES = int(os.environ.get("CHANGES", "6"))
FIRST = int(os.environ.get("FIRST_CHANGE", "0"))


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(FIRST, FIRST + CHANGES))
def test_the_plan_of_a_change_is_what_its_sync_writes(review, world, seed):
    world.validate = False
    estate = changes.Estate(world, Random(seed))
    estate.sync()
    estate.share()
    estate.change()

    old, new = estate.live.values(), estate.folder.values()
    result = review.run(old, new, "--reader-role", READER, "-o", "json")
    if "which are shown as removed" in result.stdout:  # Only the cluster knows who added those.
        result = review.run(old, [*new, *world.composed()], "--reader-role", READER, "-o", "json")
    assert result.exit_code in (0, 1), result.output
    outcome = json.loads(result.stdout)

    start, before = len(world.writes()), (changes.ids(world), changes.services(world))
    estate.sync()
    seen = changes.seen(world, world.writes()[start:], *before)
    assert changes.predicted(outcome, world) == seen
    assert outcome["changed"] is bool(seen)
    # The one doubt that no input settles: all users go, and a slower sync would let one inherit.
    assert outcome["mayDestroyMore"] is ("if a user inherits it" in result.stdout), result.stdout
