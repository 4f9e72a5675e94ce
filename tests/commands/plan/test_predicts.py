"""plan --base predicts exactly what a sync of random edits and deletions then writes to AWS.

It gets the cluster's objects only if it says that it cannot tell who added a route.
"""

import json
import os
from random import Random

import pytest

from function import api
from tests.commands.plan import changes
from tests.support.world import READER

CHANGES = int(os.environ.get("CHANGES", "6"))
FIRST = int(os.environ.get("FIRST_CHANGE", "0"))


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(FIRST, FIRST + CHANGES))
@pytest.mark.parametrize("kind", [changes.Estate, changes.Offers])
def test_the_plan_of_a_change_is_what_its_sync_writes(review, world, kind, seed):
    world.validate = False
    estate = kind(world, Random(seed))
    estate.sync()
    estate.share()
    estate.change()

    old, new = estate.live.values(), estate.folder.values()
    result = review.run(old, new, "--reader-role", READER, "-o", "json")
    if "shown as removed" in result.stdout:  # Only the cluster knows who added those.
        objects = [*world.composed(), *world.list(api.GRANT)]
        result = review.run(old, [*new, *objects], "--reader-role", READER, "-o", "json")
    assert result.exit_code in (0, 1), result.output
    outcome = json.loads(result.stdout)

    start = len(world.writes())
    before = changes.state(world)
    estate.sync()
    seen = changes.seen(world, world.writes()[start:], before)
    assert changes.predicted(outcome, world) == seen
    assert outcome["changed"] is bool(seen)
    for each in outcome["results"] if kind is changes.Offers else ():
        status = each["flows"] and world.get(api.PEERING, each["name"], each["namespace"])["status"]
        assert [f["after"] for f in each["flows"]] == [
            f["verdict"] for f in status and status["flows"]
        ]
    # The one doubt that no input settles: all users go, and a slower sync would let one inherit.
    assert outcome["mayDestroyMore"] is ("if a user inherits it" in result.stdout), result.stdout
