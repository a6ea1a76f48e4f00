"""ShapeWorks keeps each structure, or domain, of a subject in a particle file of its own."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from ...errors import InputError
from ...shapes import Array, Subject
from ..names import listing, natural_order
from ..points.particles import read_particles

_NUMBERED = re.compile(r"(?<![^\W_])d(?:omain)?_?(\d+)(?![^\W_])", re.I)
_BETWEEN = re.compile(r"[-_. ]|(?<=\d)(?=d\d)")
# Two sets of points of unit size that correspond lie closer than this after alignment, even across
# the cardiac cycle. Unrelated particles lie near 1 apart.
_UNRELATED_DISTANCE = 0.6

# The subjects of the files, by the name of their owner and then of their domain.
_Grid = dict[str, dict[str, Subject]]


def with_joined_domains(subjects: Sequence[Subject]) -> tuple[list[Subject], list[str]]:
    """Files such as 01_d1 and 01_d2, or 01_hip and 01_femur, as one subject, and a note if so.

    Names such as 01_left and 01_right may as well be two subjects. Those are kept apart if their
    points correspond.
    """
    for grid in _grids(subjects):
        domains = sorted({name for own in grid.values() for name in own}, key=natural_order)
        whole = next((own for own in grid.values() if len(own) == len(domains)), None)
        if whole and len(domains) > 1 and _are_domains(grid, whole):
            names = _without_shared_words(domains)
            joined = [_joined(owner, own, domains, names) for owner, own in grid.items()]
            return joined, [f"Each subject's domains were joined: {listing(names)}."]
    return list(subjects), []


def _grids(subjects: Sequence[Subject]) -> Iterator[_Grid]:
    """Each way to split all names into an owner and a domain, with the fewest domains first."""
    splits = [_splits(each.name) for each in subjects]
    found = []
    for count in range(min(map(len, splits), default=0)):
        for at in (count, -1 - count):
            halves = [own[at] for own in splits]
            found += [halves, [(second, first) for first, second in halves]]
    for pairs in sorted(found, key=lambda pairs: len({domain for _, domain in pairs})):
        grid: _Grid = defaultdict(dict)
        for (owner, domain), subject in zip(pairs, subjects, strict=True):
            grid[owner][domain] = subject
        if len(grid) > 1 and sum(map(len, grid.values())) == len(subjects):
            yield grid


def _splits(name: str) -> list[tuple[str, str]]:
    """
    >>> _splits("a-1d2")
    [('a', '1d2'), ('a-1', 'd2')]
    """
    return [(name[: each.start()], name[each.end() :]) for each in _BETWEEN.finditer(name)]


def _are_domains(grid: _Grid, whole: dict[str, Subject]) -> bool:
    """Whether the files of an owner who has them all, `whole`, are different structures."""
    if 2 * sum(len(own) == len(whole) for own in grid.values()) <= len(grid):
        return False
    numbers = sorted(int(found[1]) for found in map(_NUMBERED.search, whole) if found)
    if numbers in (list(range(first, first + len(whole))) for first in (0, 1)):
        return True
    points = [read_particles(each.files[0]) for each in whole.values()]
    return not any(_correspond(*pair) for pair in combinations(points, 2))


def _correspond(first: Array, second: Array) -> bool:
    """Whether two (N, 3) sets of points agree but for position, size, rotation and reflection."""
    if first.shape != second.shape:
        return False
    first, second = first - first.mean(0), second - second.mean(0)
    agreement = np.linalg.svd(first.T @ second, compute_uv=False).sum() ** 2
    return bool(agreement >= (1 - _UNRELATED_DISTANCE**2) * (first**2).sum() * (second**2).sum())


def _without_shared_words(domains: Sequence[str]) -> tuple[str, ...]:
    parts = [each.split("_") for each in domains]
    shared = set.intersection(*map(set, parts))
    return tuple("_".join(e for e in own if e not in shared) or "_".join(own) for own in parts)


def _joined(
    owner: str, own: dict[str, Subject], domains: Sequence[str], names: tuple[str, ...]
) -> Subject:
    if lacking := [domain for domain in domains if domain not in own]:
        cause = f"It has no particles for the domain {listing(lacking)}."
        raise InputError(owner, cause, "Add that file, or remove the subject's others.")
    files = tuple(own[domain].files[0] for domain in domains)
    return replace(own[domains[0]], name=owner, files=files, structure_names=names)
