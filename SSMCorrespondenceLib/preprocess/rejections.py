"""What a domain hands back to `build`, and how unusable subjects are dealt with on the way."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError, Problem
from ..model import Member
from ..shapes import Array, Cells
from ..wording import counted


@dataclass(frozen=True, eq=False)
class Correspondence:
    """A member for each subject given, or None where one was rejected, and how they join.

    `record` and `attachments` go into the model's.
    """

    members: tuple[Member | None, ...]
    cells: Cells
    record: Mapping[str, Any]
    attachments: Mapping[str, Array]


@dataclass
class Rejections:
    """Stops the job at the first stage that finds problems, or with `skip` collects them."""

    skip: bool
    problems: list[Problem] = field(default_factory=list)
    needed: int = 2

    def add(self, problems: Iterable[Problem], remaining: int, needed: int | None = None) -> None:
        """Also stops if fewer subjects remain than are `needed`, here or as a rule."""
        needed = self.needed if needed is None else needed
        self.problems += problems
        if self.problems and not self.skip:
            raise InputError.of(self.problems)
        if remaining < needed:
            cause = f"It has {counted(remaining, 'usable subject')}."
            too_few = Problem("The cohort", cause, f"Give at least {needed}.")
            raise InputError.of([*self.problems, too_few])
