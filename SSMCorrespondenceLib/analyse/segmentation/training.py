"""What a model learns from its subjects' scans: their appearance, and how to find a boundary."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...io.volumes.scans import dimensions, read_scan
from ...model import Member, ShapeModel
from ...model.appearance import Appearance
from ...preprocess.appearance import (
    PROFILE,
    Window,
    normalised_profiles,
    profile_step,
    voxel_spacing,
    within,
)
from ...preprocess.scans import no_scan
from ...runtime.workers import Workers, running
from ...shapes import Array, Subject
from .boundary import REACH, SamplingFrames, draw_examples, level_steps, observe
from .confidence import calibrate, correlate_profiles, measure_misfit
from .detector import BoundaryDetector
from .network import Network, train

# The number of examples for the finest level, in all and from one subject, and the fraction of that
# for each coarser level.
_EXAMPLES, _EXAMPLES_EACH, _COARSER = 200_000, 5_000, 0.4
_EXAMPLES_PER_ROUND, _LEAST_ROUNDS = 70, 300
_SPACINGS_READ = 5
_CALIBRATION_POINTS = 256


class _ScanExamples(NamedTuple):
    """One scan's training examples for each level, and what calibrates the confidence."""

    levels: list[tuple[Array, Array, Array]]
    profiles: Array
    boundary: tuple[Array, Array]
    inside: float


def with_appearance(
    model: ShapeModel, subjects: Iterable[Subject], workers: Workers | None = None
) -> ShapeModel:
    """The model with its members' appearance and all that `segment` needs, if they have scans."""
    images = {each.name: Path(each.image) for each in subjects if each.image}
    if not images:
        return model
    if missing := [name for name in model.names if name not in images]:
        raise InputError.of(map(no_scan, missing))
    spacing, spacings, image_dimensions = model.picture_spacing, [], []
    for name in sorted(model.names)[:: -(-len(model.names) // _SPACINGS_READ)]:
        image_dimensions.append(dimensions(scan := read_scan(images[name], spacing)))
        spacings.append(voxel_spacing(scan)[: image_dimensions[-1]].min())
    frames, step = SamplingFrames.of(model), profile_step(model.mean)
    steps = level_steps(model, float(np.median(spacings)))
    seed = model.record.get("options", {}).get("seed", 0)
    count = min(_EXAMPLES_EACH, -(-_EXAMPLES // len(model.members)))
    work = partial(
        _sample_scan, frames=frames, step=step, steps=steps, count=count, seed=seed, spacing=spacing
    )
    rotations = (model.whole_pose(each).rotation.T for each in model.members)
    items = [(each, images[each.name], t) for each, t in zip(model.members, rotations, strict=True)]
    with running(workers) as workers:
        sampled = workers.map("Sampling scans", work, items)
        # The finest level takes longest, so it starts first.
        levels = [[each.levels[level] for each in sampled] for level in range(len(steps))][::-1]
        networks = workers.map("Learning the boundary", partial(_learn, seed=seed), levels)[::-1]
    appearance = Appearance.from_profiles(np.array([e.profiles for e in sampled]), PROFILE * step)
    detector = BoundaryDetector(
        frames, steps, tuple(networks), _calibration(model, sampled, networks[-1])
    )
    scans = {name: str(images[name].absolute()) for name in model.names}
    return replace(
        model,
        record={**model.record, "appearance": {"dimensions": image_dimensions[0], "scans": scans}},
        attachments={**model.attachments, **appearance.attachments(), **detector.attachments()},
    )


def _sample_scan(
    item: tuple[Member, Path, Array],
    frames: SamplingFrames,
    step: float,
    steps: Array,
    count: int,
    seed: int,
    spacing: str,
) -> _ScanExamples:
    member, path, rotation = item
    random = np.random.default_rng([seed, *member.name.encode(errors="replace")])
    scan, points = read_scan(path, spacing), member.points
    normals, levels = frames.normals(points, member.mirrored), []
    for each in steps:
        window = Window.around(scan, points, REACH * each, each)
        wanted = count if each == steps[-1] else int(np.ceil(_COARSER * count))
        levels.append(draw_examples(scan, window, member, rotation, frames, each, wanted, random))
    some = random.permutation(len(points))[:_CALIBRATION_POINTS]
    seen = observe(window, points, normals, frames.tangents @ rotation, steps[-1])[some]
    return _ScanExamples(
        levels,
        normalised_profiles(scan, points, normals, step),
        (seen.astype(np.float16), frames.sites[some]),
        within(scan, points).mean(),
    )


def _learn(level: Sequence[tuple[Array, Array, Array]], seed: int) -> Network:
    intensities, sites, offsets = (np.concatenate(each) for each in zip(*level, strict=True))
    rounds = max(len(sites) // _EXAMPLES_PER_ROUND, _LEAST_ROUNDS)
    return train(intensities, sites, offsets, rounds, np.random.default_rng(seed))


def _calibration(model: ShapeModel, sampled: Sequence[_ScanExamples], finest: Network) -> Array:
    """Each subject's appearance is matched against the others' only, as a new scan's will be."""
    total = np.sum([each.profiles for each in sampled], 0)
    rows = []
    for member, (_, profiles, boundary, inside) in zip(model.members, sampled, strict=True):
        matched, variances = (
            correlate_profiles(profiles, total - profiles),
            finest.offsets(*boundary)[1],
        )
        rows.append(
            measure_misfit(model, member.points, member.mirrored, matched, variances, inside)
        )
    return calibrate(np.array(rows))
