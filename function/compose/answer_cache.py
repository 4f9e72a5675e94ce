"""Send an answer again while its request and AWS stay the same. What it wraps does not know."""

import hashlib
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from cachetools import TTLCache
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.api.settings import Settings
from function.clock import Moment
from function.compose.wire import structs
from function.compose.wire.answer import Answer, Look
from function.metrics import Outcome, XrState
from function.topology.questions import Question, Snapshot

# The bytes are the request, serialized so that equal requests give equal bytes.
Answerer = Callable[[fnv1.RunFunctionRequest, bytes, Look, Moment], Awaitable[Answer]]

MAX_BYTES = 32 * 1024 * 1024
LIFETIME = 240  # No call tells of an XR's deletion, so an answer goes once it is not used.


class _Kept(NamedTuple):
    request: bytes  # A digest.
    reads: list[tuple[Question, Settings, Snapshot]]
    response: bytes
    state: XrState | None
    outcome: Outcome


async def _still_holds(last: _Kept, look: Look) -> bool:
    for query, settings, snapshot in last.reads:
        if snapshot != await look(query, settings, False):
            return False
    return True


def around(answerer: Answerer, max_bytes: int, clock: Callable[[], float]) -> Answerer:
    kept = TTLCache[tuple[str, ...], _Kept](max_bytes, LIFETIME, clock, lambda k: len(k.response))

    async def answer(req: fnv1.RunFunctionRequest, sent: bytes, look: Look, time: Moment) -> Answer:
        xr, reads, acts = req.observed.composite.resource, [], False
        digest = hashlib.sha256(sent).digest()
        names = (structs.text(structs.child(xr, "metadata"), key) for key in ("namespace", "name"))
        # Each call of a reconcile has its own answer.
        who = (structs.text(xr, "kind"), *names, *sorted(req.required_resources))
        last = kept.get(who)
        if last and last.request == digest and await _still_holds(last, look):
            kept[who] = last
            response = fnv1.RunFunctionResponse.FromString(last.response)
            return Answer(last.outcome, response, last.state)

        async def noting(query: Question, settings: Settings, fresh: bool) -> Snapshot:
            nonlocal acts
            acts |= fresh  # A fresh read tells that it is about to change something.
            reads.append((query, settings, await look(query, settings, fresh)))
            return reads[-1][2]

        made = await answerer(req, sent, noting, time)
        failed = any(snapshot.error for _, _, snapshot in reads)
        settled = not (acts or failed or time.matters or made.response.results)
        if settled and (
            made.outcome is Outcome.ASKED or (made.outcome is Outcome.PLANNED and reads)
        ):
            outcome = Outcome.REPLAYED if made.outcome is Outcome.PLANNED else made.outcome
            if len(reply := made.response.SerializeToString()) <= max_bytes:
                kept[who] = _Kept(digest, reads, reply, made.state, outcome)
        return made

    return answer if max_bytes else answerer
