"""Crossplane's workers, which reconcile many XRs at once. The stand-in alone takes them in turn."""

import asyncio
import queue
import threading

from tests.support.world import run

WORKERS = 100  # Crossplane's default for each kind.


def use(world, serve=run):
    """Let the calls of one round arrive together. Only one thread runs at a time, so runs repeat.

    Args:
        serve: Runs the coroutine that answers them.
    """
    crossplane, waiting, turn = world.crossplane, [], queue.SimpleQueue()
    in_turn, (name, *_) = crossplane._work_through, crossplane.functions

    def call(request):
        waiting.append((request, answer := queue.SimpleQueue()))
        turn.put(None)
        return answer.get()

    def work(todo):
        try:
            while todo:
                in_turn([todo.pop(0)])
        except Exception as error:  # noqa: BLE001 - the test's own thread raises it.
            turn.put(error)
        else:
            turn.put(None)

    def wait():
        if error := turn.get():
            raise error

    async def answer_all(calls):
        return await asyncio.gather(*(world.replicas[0].RunFunction(each) for each, _ in calls))

    def at_once(due):
        todo = list(due)
        while todo and len(waiting) < WORKERS:
            threading.Thread(target=work, args=[todo], daemon=True).start()
            wait()
        while calls := waiting[:]:
            waiting.clear()
            for (request, answer), response in zip(calls, serve(answer_all(calls)), strict=True):
                answer.put(world.checked(request, response))
                wait()

    crossplane.functions[name], crossplane._work_through = call, at_once
