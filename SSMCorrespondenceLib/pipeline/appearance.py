"""The subjects' scans: checked before a build, and learnt from after it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..analyse.search.boundary import REACH, Probes, examples, level_steps, observe
from ..analyse.search.confidence import calibrate, faults, match
from ..analyse.search.detector import Detector
from ..analyse.search.network import Network, train
from ..errors import InputError, Problem
from ..io.scans import dimensions, read_scan
from ..model import Member, ShapeModel
from ..model.appearance import Appearance
from ..options import Options
from ..prepare.appearance import (
    PROFILE,
    Window,
    normalised_profiles,
    profile_step,
    voxel_spacing,
    within,
)
from ..shapes import Array, Cohort, Mask, Structure, Subject
from .reading import Opened, open_subjects
from .workers import Workers, running

_LEAST_OVERLAP = 0.5
# Examples for the finest level, in all and from one subject. Coarser levels get a part of that.
_EXAMPLES, _EXAMPLES_EACH, _COARSER = 200_000, 5_000, 0.4
_EXAMPLES_PER_ROUND, _LEAST_ROUNDS = 70, 300
_SPACINGS_READ = 5
_JUDGED_POINTS = 256


class _Lesson(NamedTuple):
    """One scan's examples for each level, and how its true shape looks to the confidence."""

    levels: list[tuple[Array, Array, Array]]
    profiles: Array
    boundary: tuple[Array, Array]
    inside: float


def open_with_scans(
    cohort: Cohort, options: Options, workers: Workers
) -> tuple[list[Opened], list[Problem]]:
    """`open_subjects`, less those whose scans are unusable."""
    opened, problems = open_subjects(cohort, options, workers)
    unscanned = {each.subject: each for each in check_scans(opened, options, workers)}
    usable = [each for each in opened if each.subject.name not in unscanned]
    return usable, [*problems, *unscanned.values()]


def check_scans(opened: Sequence[Opened], options: Options, workers: Workers) -> list[Problem]:
    """One problem for each subject whose scan is unusable, named after the subject."""
    if not any(each.subject.image for each in opened):
        return []
    results = workers.map("Checking scans", partial(_check, options=options), opened)
    usual = Counter(each for each in results if isinstance(each, int)).most_common(1)
    problems = []
    for each, result in zip(opened, results, strict=True):
        if isinstance(result, Problem):
            problems.append(result)
        elif result != usual[0][0]:
            cause = f"Its scan is {result}D, but most are {usual[0][0]}D."
            problems.append(each.problem(cause, "Give it a scan like the others'."))
    return problems


def with_appearance(
    model: ShapeModel, subjects: Iterable[Subject], workers: Workers | None = None
) -> ShapeModel:
    """The model with its members' appearance and all that `segment` needs, if they have scans."""
    images = {each.name: Path(each.image) for each in subjects if each.image}
    if not images:
        return model
    if missing := [name for name in model.names if name not in images]:
        raise InputError.of(map(_no_scan, missing))
    spacings, sorts = [], []
    for name in sorted(model.names)[:: -(-len(model.names) // _SPACINGS_READ)]:
        sorts.append(dimensions(scan := read_scan(images[name])))
        spacings.append(voxel_spacing(scan)[: sorts[-1]].min())
    probes, step = Probes.of(model), profile_step(model.mean)
    steps = level_steps(model, float(np.median(spacings)))
    seed = model.record.get("options", {}).get("seed", 0)
    count = min(_EXAMPLES_EACH, -(-_EXAMPLES // len(model.members)))
    work = partial(_study, probes=probes, step=step, steps=steps, count=count, seed=seed)
    turns = (model.pose(each.points, each.mirrored).turn.T for each in model.members)
    items = [(each, images[each.name], t) for each, t in zip(model.members, turns, strict=True)]
    with running(workers) as workers:
        lessons = workers.map("Sampling scans", work, items)
        # The finest level takes longest, so it starts first.
        levels = [[each.levels[level] for each in lessons] for level in range(len(steps))][::-1]
        networks = workers.map("Learning the boundary", partial(_learn, seed=seed), levels)[::-1]
    appearance = Appearance.from_profiles(np.array([e.profiles for e in lessons]), PROFILE * step)
    detector = Detector(probes, steps, tuple(networks), _calibration(model, lessons, networks[-1]))
    scans = {name: str(images[name].absolute()) for name in model.names}
    return replace(
        model,
        record={**model.record, "appearance": {"dimensions": sorts[0], "scans": scans}},
        attachments={**model.attachments, **appearance.attachments(), **detector.attachments()},
    )


def _no_scan(name: str) -> Problem:
    return Problem(name, "It has no scan, but other subjects do.", "Give it one, or leave it out.")


def _check(opened: Opened, options: Options) -> Problem | int:
    """What is wrong with the subject's scan, or else its number of dimensions."""
    if not (path := opened.subject.image):
        return _no_scan(opened.subject.name)
    try:
        scan = read_scan(path)
    except InputError as error:
        _, cause, remedy = error.problems[0]
        return opened.problem(f"Its scan {path} cannot be used. {cause}", remedy)
    if opened.kind == "surface" and dimensions(scan) == 2:
        return opened.problem(f"Its scan {path} is a single slice.", "Give the whole volume.")
    points = np.vstack([_places(each) for each in opened.structures(options)])
    if (inside := within(scan, points).mean()) < _LEAST_OVERLAP:
        cause = f"Its scan {path} does not overlap its shape: it covers {inside:.0%} of it."
        remedy = "Check that the scan is this subject's, and that both have the same origin."
        return opened.problem(cause, remedy)
    step = profile_step(points)
    if not np.ptp(Window.around(scan, points, PROFILE[-1] * step, step).values):
        return opened.problem(f"Its scan {path} is blank around its shape.", "Export it again.")
    return dimensions(scan)


def _places(structure: Structure) -> Array:
    """(V, 3) LPS mm spread over a structure."""
    if not isinstance(structure, Mask):
        return structure.vertices
    inside = np.flatnonzero(structure.voxels)
    cells = np.unravel_index(inside[:: 1 + len(inside) // 10_000], structure.voxels.shape)
    return np.column_stack(cells) @ structure.to_physical[:3, :3].T + structure.to_physical[:3, 3]


def _study(
    item: tuple[Member, Path, Array],
    probes: Probes,
    step: float,
    steps: Array,
    count: int,
    seed: int,
) -> _Lesson:
    member, path, turn = item
    random = np.random.default_rng([seed, *member.name.encode(errors="replace")])
    scan, points = read_scan(path), member.points
    normals, levels = probes.normals(points, member.mirrored), []
    for each in steps:
        window = Window.around(scan, points, REACH * each, each)
        wanted = count if each == steps[-1] else int(np.ceil(_COARSER * count))
        levels.append(examples(scan, window, member, turn, probes, each, wanted, random))
    some = random.permutation(len(points))[:_JUDGED_POINTS]
    seen = observe(window, points, normals, probes.tangents @ turn, steps[-1])[some]
    return _Lesson(
        levels,
        normalised_profiles(scan, points, normals, step),
        (seen.astype(np.float16), probes.sites[some]),
        within(scan, points).mean(),
    )


def _learn(level: Sequence[tuple[Array, Array, Array]], seed: int) -> Network:
    intensities, sites, offsets = (np.concatenate(each) for each in zip(*level, strict=True))
    rounds = max(len(sites) // _EXAMPLES_PER_ROUND, _LEAST_ROUNDS)
    return train(intensities, sites, offsets, rounds, np.random.default_rng(seed))


def _calibration(model: ShapeModel, lessons: Sequence[_Lesson], finest: Network) -> Array:
    """Each subject's appearance is matched against the others' only, as a new scan's will be."""
    total = np.sum([each.profiles for each in lessons], 0)
    rows = []
    for member, (_, profiles, boundary, inside) in zip(model.members, lessons, strict=True):
        matched, variances = match(profiles, total - profiles), finest.offsets(*boundary)[1]
        rows.append(faults(model, member.points, member.mirrored, matched, variances, inside))
    return calibrate(np.array(rows))
