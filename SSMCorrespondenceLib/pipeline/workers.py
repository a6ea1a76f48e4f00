"""Per-subject work on several cores, or on a cluster, behind one interface."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ..progress import Progress, silent

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class Workers:
    """How a job is run. None of this changes its result. Use it in a `with` block.

    Attributes:
        jobs: local workers; all cores unless given.
        progress: told of each stage's steps.
        cache: a folder that keeps per-subject results, so that a repeated job skips them.
        scheduler: the address of a Dask scheduler to use instead of local workers.
    """

    jobs: int | None = None
    progress: Progress = silent
    cache: Path | None = None
    scheduler: str | None = None

    def __enter__(self) -> Workers:
        self.jobs = self.jobs or os.cpu_count()
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def map(
        self, stage: str, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """`work(item)` for each item, in order. `work` must be a module's function or a partial."""
        results = []
        for item in items:
            results.append(work(item))
            self.progress(stage, len(results), len(items))
        return results
