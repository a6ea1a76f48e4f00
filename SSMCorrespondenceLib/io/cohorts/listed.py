"""A cohort that remembers which files were passed over when it was listed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ...shapes import Subject
from ...shapes.record import PassedOver
from ..names import listing


class ListedCohort(tuple[Subject, ...]):
    """The subjects. `passed_over` has the `name` of all that was left unused, and the `reason`."""

    passed_over: tuple[PassedOver, ...]

    def __new__(
        cls, subjects: Iterable[Subject] = (), passed_over: Iterable[PassedOver] = ()
    ) -> ListedCohort:
        cohort = super().__new__(cls, subjects)
        cohort.passed_over = tuple({tuple(each.values()): each for each in passed_over}.values())
        return cohort


def passed(names: Iterable[str], reason: str) -> list[PassedOver]:
    return [PassedOver(name=name, reason=reason) for name in names]


def passed_over_sentences(passed_over: Iterable[PassedOver]) -> list[str]:
    """One for each reason.

    >>> passed_over_sentences(passed(["a.png", "b.png"], "They are pictures."))
    ['Passed over a.png, b.png. They are pictures.']
    """
    names = defaultdict(list)
    for each in passed_over:
        names[each["reason"]].append(each["name"])
    return [f"Passed over {listing(own)}. {reason}" for reason, own in names.items()]
