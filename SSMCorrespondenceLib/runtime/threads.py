"""Threads for the group-wise optimisation, whose steps are too short to send to other processes.

numpy and scipy let other threads run while they work on a large array.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from typing import TypeVar

Result = TypeVar("Result")

# Points. A smaller block spends its time waiting for the interpreter, and one of twice this size
# begins to outgrow the processor's cache.
_LEAST_BLOCK, _USUAL_BLOCK = 6_000, 16_000

_helpers: ContextVar[ThreadPoolExecutor | None] = ContextVar("helpers", default=None)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Within this block, `in_blocks` uses so many threads, the caller's among them."""
    with ThreadPoolExecutor(max(count - 1, 1)) as pool:
        token = _helpers.set(pool if count > 1 else None)
        try:
            yield
        finally:
            _helpers.reset(token)


def in_blocks(work: Callable[[slice], Result], subjects: int, points: int) -> list[Result]:
    """`work` on each block of the subjects, who have so many `points` each.

    The blocks do not depend on the number of threads, so neither does any rounding.
    """
    size = subjects * points
    count = 1 if size < 2 * _LEAST_BLOCK else min(subjects, 2 * -(-size // (3 * _USUAL_BLOCK)))
    blocks = [
        slice(a * subjects // count, b * subjects // count) for a, b in pairwise(range(count + 1))
    ]
    if (pool := _helpers.get()) is None:
        return list(map(work, blocks))
    futures = [pool.submit(work, each) for each in blocks[:0:-1]][::-1]
    # The helpers start from the last block, and this thread takes all that they have not reached.
    first = work(blocks[0])
    own = {n: work(blocks[n + 1]) for n, each in enumerate(futures) if each.cancel()}
    return [first, *(own[n] if n in own else each.result() for n, each in enumerate(futures))]
