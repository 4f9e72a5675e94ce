"""Keep a process small and quick."""

import contextlib
import ctypes
import gc

MAX_REQUEST_MIB = 64
_M_ARENA_MAX = -8


def limit_arenas() -> None:
    """Stop glibc from giving each thread a heap of its own, which keeps what a read once needed."""
    with contextlib.suppress(AttributeError, OSError, TypeError):  # It is another C library.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def collect_seldom() -> None:
    """Look for garbage less often, and never among what is loaded already.

    Almost all of it is freed at once, and a search of a large heap holds up every thread. So
    young objects are searched in small batches, and old ones seldom.
    """
    gc.freeze()
    gc.set_threshold(10_000, 1, 100)
