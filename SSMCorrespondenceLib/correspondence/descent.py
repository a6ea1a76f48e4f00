"""The descent, level by level: for a cohort or for new subjects, on curves or on surfaces."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

from .cost import CostFunction
from .template import Level


class Iterate(NamedTuple):
    """An accepted `placement` and its `cost`, in that `level` and that `step` of a schedule."""

    step: int
    level: int
    placement: Any
    cost: float


Watch = Callable[[Iterate], None]


class Schedule(Protocol):
    """A way to minimise a cost, in so many `steps` that progress can be told by."""

    @property
    def steps(self) -> int: ...

    def run(self, placement: Any, cost: CostFunction, watch: Watch) -> Any:
        """The placement that it ends with."""


@dataclass(frozen=True)
class Descent:
    """The domain's own descent at each of the `levels`, with the cost calibrated anew for each."""

    levels: tuple[Level, ...]

    @property
    def steps(self) -> int:
        return len(self.levels)

    def run(self, placement: Any, cost: CostFunction, watch: Watch) -> Any:
        template = cost.template
        start_level = template.level_starter(placement)
        for number, level in enumerate(self.levels):
            placement, wanted = start_level(placement, level)
            if not wanted:
                continue
            level_cost = cost.at(placement.values, level.softness)
            placement = template.descend(
                placement, level_cost, cost.allowed, level, partial(_report, watch, number)
            )
        return placement


def _report(watch: Watch, level: int, placement: Any, cost: float) -> None:
    watch(Iterate(level, level, placement, cost))
