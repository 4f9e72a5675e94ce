"""What stands in for a read that is slow."""

import asyncio
import threading

import pytest

from function.aws.cache import Cache, Freshness, alone
from function.aws.clients import Place
from tests.support.world import run

HERE = Place("us-west-2")


def _ask(read):
    return alone("key", lambda _: read())


def _in(seconds):
    return asyncio.get_running_loop().time() + seconds


@pytest.mark.parametrize(
    ("max_age", "after_mark", "later", "expected"),
    [
        pytest.param(10, False, 11, "old", id="a poll takes the last answer"),
        pytest.param(10, False, 131, None, id="but not for ever"),
        pytest.param(10, True, 1, None, id="a read after a mark takes none from before it"),
        pytest.param(0, False, 1, None, id="nor does a read that allows no age"),
    ],
)
def test_an_old_answer_never_stands_in_for_a_fresh_one(max_age, after_mark, later, expected):
    now, released = [0], threading.Event()
    cache = Cache(lambda: now[0])

    async def scenario():
        await cache.get(HERE, _ask(lambda: "old"), Freshness())
        now[0] = later
        new = Freshness(max_age, after=cache.mark() if after_mark else 0)
        try:
            return await cache.get_soon(HERE, _ask(released.wait), new, 0.01, _in(0.05))
        finally:
            released.set()
            await asyncio.wait_for(cache.get(HERE, _ask(bool), Freshness()), 5)

    assert run(scenario()) == expected


@pytest.mark.parametrize(
    ("answered", "expected"),
    [
        pytest.param(True, "new", id="it has answered lately"),
        pytest.param(False, None, id="it may hang"),
    ],
)
def test_a_fresh_read_waits_for_a_slow_peer(answered, expected):
    released, cache = threading.Event(), Cache(lambda: 0)

    async def scenario():
        if answered:
            await cache.get(HERE, _ask(lambda: "old"), Freshness())
        # Timers fire in order, so the short wait ends first however busy the machine is.
        asyncio.get_running_loop().call_later(0.2, released.set)
        new = Freshness(10, after=cache.mark())
        try:
            return await cache.get_soon(
                HERE, _ask(lambda: released.wait() and "new"), new, 0, _in(30)
            )
        finally:
            await cache.get(HERE, _ask(bool), Freshness())

    assert run(scenario()) == expected


def test_a_full_cache_drops_what_was_used_longest_ago():
    cache, read = Cache(lambda: 0, max_entries=2), []

    for key in "abacab":
        run(cache.get(HERE, alone(key, lambda _, key=key: read.append(key)), Freshness(5)))

    assert read == list("abcb")
