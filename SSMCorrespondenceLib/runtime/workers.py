"""Per-subject work on several cores, or on a cluster, behind one interface."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError, Problem
from ..options import checked_number
from ..progress import Progress, silent
from .blas import one_thread
from .cache import Cache
from .cluster import cluster_executor
from .executors import Submit, cores, local_executor
from .memory import keep_freed_memory
from .tasks import WorkerDiedError
from .threads import threads

Item = TypeVar("Item")
Result = TypeVar("Result")

# Tasks handed out ahead of their turn: enough to keep a cluster busy, too few to fill memory.
_AHEAD = 256
_MOST_JOBS = 4096


@dataclass
class Workers:
    """How a job is run. None of this changes its result. Use it in a `with` block.

    Attributes:
        jobs: local workers; all cores unless given.
        progress: told of each stage's steps.
        cache: a folder that keeps per-subject results, so that a repeated job skips them.
        scheduler: the address of a Dask scheduler to use instead of local workers.
        isolated: even a single job runs in a worker process, so that a crash names its subject.
    """

    jobs: int | None = None
    progress: Progress = silent
    cache: Path | None = None
    scheduler: str | None = None
    isolated: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None:
            self.jobs = checked_number("jobs", self.jobs, int, 0, _MOST_JOBS)
        self._submit: Submit | None = None
        self._names: Sequence[str] = ()
        self._cache = Cache(Path(self.cache)) if self.cache else None
        self._stack: ExitStack | None = None

    def __enter__(self) -> Workers:
        with ExitStack() as stack:
            stack.enter_context(one_thread())
            keep_freed_memory()
            if self.scheduler:
                cluster = cluster_executor(self.scheduler, _AHEAD, self.progress)
                self._submit = stack.enter_context(cluster)
            elif (jobs := self.jobs or cores()) > 1 or self.isolated:
                self._submit = stack.enter_context(local_executor(jobs))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        stack, self._stack, self._submit = self._stack, None, None
        if stack:
            stack.close()
        if self._cache and not failure:
            self._cache.prune()

    def map(
        self,
        stage: str,
        work: Callable[[Item], Result],
        items: Sequence[Item],
        keys: Sequence[object] | None = None,
        crashed: Callable[[Item], Result] | None = None,
    ) -> list[Result]:
        """`work(item)` for each item, in order. `work` must be a module's function or a partial.

        With `keys`, which say all that each result depends on, results go through the cache;
        a `Problem` is not kept, nor is a list that holds one.

        If a worker dies, an `InputError` names its item. With `crashed`, an item that itself brings
        its worker down gets `crashed(item)` as its result instead, and the others go on.
        """
        cache = self._cache if keys else None
        results: list[Any] = [cache.load(stage, key) if cache else None for key in keys or items]
        missing = [number for number, result in enumerate(results) if result is None]
        kept = len(items) - len(missing)
        self.progress(stage, kept, len(items))
        finished = self._run(stage, work, items, missing, crashed)
        for done, (number, result) in enumerate(finished, kept + 1):
            results[number] = result
            parts = result if isinstance(result, list) else [result]
            if cache and keys and not any(isinstance(each, Problem) for each in parts):
                cache.save(stage, keys[number], result)
            self.progress(stage, done, len(items))
        return results

    @contextmanager
    def naming(self, names: Sequence[str]) -> Iterator[None]:
        """In this block, items that have no name of their own are of these subjects, in order."""
        earlier, self._names = self._names, names
        try:
            yield
        finally:
            self._names = earlier

    def threads(self) -> AbstractContextManager[None]:
        """A block in which this process itself uses as many cores as there are jobs."""
        return threads(self.jobs or cores())

    def remember(self, name: str, key: object, work: Callable[[], Result]) -> Result:
        """`work()` in this process, unless the cache has its result under that `key`."""
        result = self._cache.load(name, key) if self._cache else None
        if result is None:
            result = work()
            if self._cache:
                self._cache.save(name, key, result)
        return result

    def _run(
        self,
        stage: str,
        work: Callable[[Item], Result],
        items: Sequence[Item],
        numbers: list[int],
        crashed: Callable[[Item], Result] | None,
    ) -> Iterator[tuple[int, Result]]:
        if self._submit is None:
            yield from ((number, work(items[number])) for number in numbers)
            return
        waiting = iter(numbers)
        pending: dict[Future[Result], int] = {}
        try:
            while True:
                for number in islice(waiting, _AHEAD - len(pending)):
                    pending[self._submit(work, items[number])] = number
                if not pending:
                    return
                for future in wait(pending, return_when=FIRST_COMPLETED).done:
                    number, death = pending.pop(future), future.exception()
                    if not isinstance(death, WorkerDiedError):
                        yield number, future.result()
                    elif crashed and death.crashed:
                        yield number, crashed(items[number])
                    else:
                        in_order = self._names[number] if len(items) <= len(self._names) else ""
                        raise _died(_name(items[number]) or in_order or stage, stage, death)
        finally:
            for future in pending:
                future.cancel()


def _name(item: object) -> str:
    """That of a subject or file, of each one in a list, or of the first one in a tuple."""
    if isinstance(item, list):
        return ", ".join(filter(None, map(_name, item)))
    if isinstance(item, tuple):
        return next(filter(None, map(_name, item)), "")
    return str(item if isinstance(item, Path) else getattr(item, "name", ""))


def _died(name: str, stage: str, death: WorkerDiedError) -> InputError:
    why = "it crashed" if death.crashed else "it was ended, most often for want of memory"
    cause = f'Its worker died at the stage "{stage}": {why}. Earlier results are untouched.'
    remedy = "Run it again with fewer jobs. If the same subject is named again, leave it out."
    return InputError(name, cause, remedy)


@contextmanager
def running(workers: Workers | None, jobs: int | None = None) -> Iterator[Workers]:
    """The caller's workers, or else so many `jobs`, entered unless they already are."""
    if not isinstance(workers, Workers | None):
        remedy = "Give Workers(...), or a number of processes as jobs."
        raise InputError("workers", f"It is of type {type(workers).__name__}.", remedy)
    if workers and jobs is not None:
        raise InputError("jobs", "It is given together with workers.", "Give it to Workers.")
    workers = workers or Workers(jobs)
    with ExitStack() as stack:
        yield workers if workers._stack else stack.enter_context(workers)
