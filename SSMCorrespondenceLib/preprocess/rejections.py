"""What becomes of unusable subjects: they stop a job, or are left out of it and recorded."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from ..errors import InputError, Problem
from ..wording import counted

Item = TypeVar("Item")
Result = TypeVar("Result")


class TooShort(Problem):
    """A sound subject that does not reach the common extent."""


@dataclass
class Rejections:
    """Stops the job at the first stage that finds problems, or with `skip` collects them.

    A subject that is `TooShort` has no fault to mend, so it stops only a `strict` job.
    """

    skip: bool
    problems: list[Problem] = field(default_factory=list)
    needed: int = 2
    strict: bool = False

    def add(self, problems: Iterable[Problem], remaining: int, needed: int | None = None) -> None:
        """Also stops if fewer subjects remain than are `needed`, here or as a rule."""
        needed = self.needed if needed is None else needed
        self.problems += problems
        stopping = (self.strict or not isinstance(each, TooShort) for each in self.problems)
        if not self.skip and any(stopping):
            raise InputError.of(self.problems)
        if remaining < needed:
            cause = f"It has {counted(remaining, 'usable subject')}."
            too_few = Problem("The cohort", cause, f"Give at least {needed}.")
            raise InputError.of([*self.problems, too_few])

    def keep(
        self, items: Sequence[Item], results: Sequence[Result | Problem], needed: int | None = None
    ) -> dict[Item, Result]:
        """Each item's result, in order. Those whose result is a problem are rejected."""
        pairs = zip(items, results, strict=True)
        kept = {item: result for item, result in pairs if not isinstance(result, Problem)}
        self.add((each for each in results if isinstance(each, Problem)), len(kept), needed)
        return kept
