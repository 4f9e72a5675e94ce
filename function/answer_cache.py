"""Send an answer again while its request and AWS stay the same. What it wraps does not know."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from cachetools import TTLCache
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.api.settings import Settings
from function.metrics import XrState
from function.plan.types.call import Moment
from function.topology.model import Question, Snapshot
from function.wire import structs
from function.wire.answer import Answer, Look

Answerer = Callable[[fnv1.RunFunctionRequest, Look, Moment], Awaitable[Answer]]

MAX_BYTES = 32 * 1024 * 1024
LIFETIME = 240  # No call tells of an XR's deletion, so its answer goes by age.


class _Kept(NamedTuple):
    request: bytes  # A digest.
    reads: list[tuple[Question, Settings, Snapshot]]
    response: bytes
    state: XrState | None


async def _still_holds(last: _Kept, look: Look) -> bool:
    for query, settings, snapshot in last.reads:
        if snapshot != await look(query, settings, False):
            return False
    return True


def around(answerer: Answerer, max_bytes: int, clock: Callable[[], float]) -> Answerer:
    kept = TTLCache[tuple[str, ...], _Kept](max_bytes, LIFETIME, clock, lambda k: len(k.response))

    async def answer(req: fnv1.RunFunctionRequest, look: Look, time: Moment) -> Answer:
        xr, digest, reads, acts = req.observed.composite.resource, structs.digest(req), [], False
        names = (structs.text(structs.child(xr, "metadata"), key) for key in ("namespace", "name"))
        who = (structs.text(xr, "kind"), *names)
        last = kept.get(who)
        if last and last.request == digest and await _still_holds(last, look):
            return Answer(
                "replayed", fnv1.RunFunctionResponse.FromString(last.response), last.state
            )

        async def noting(query: Question, settings: Settings, fresh: bool) -> Snapshot:
            nonlocal acts
            acts |= fresh  # A fresh read tells that it is about to change something.
            reads.append((query, settings, await look(query, settings, fresh)))
            return reads[-1][2]

        made = await answerer(req, noting, time)
        failed = any(snapshot.error for _, _, snapshot in reads)
        settled = reads and not (acts or failed or time.matters or made.response.results)
        if settled and made.outcome == "planned" and made.response.ByteSize() <= max_bytes:
            kept[who] = _Kept(digest, reads, made.response.SerializeToString(), made.state)
        return made

    return answer if max_bytes else answerer
