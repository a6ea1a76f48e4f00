"""Landmarks from one or several sources, combined and placed on every subject's own surface."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...geometry.form import Form
from ...geometry.measures import lengths, unit
from ...io.names import listing
from ...model import Member
from ...options import Options
from ...runtime.workers import Workers
from ...shapes import Array
from . import tuning
from .agreement import compare_sources, geometric_median, spread
from .full_surface import FullSurface, patch_radius
from .patches import Patches, PatchRegistration, mapped_normals
from .sources import Source, described, form_of
from .surface_files import CHANGED, MISSING, UNKNOWN, SurfaceFiles

UNREADABLE = "file not readable"
_WITHOUT_SURFACE = {
    UNKNOWN: "No mesh or label file is known, so the model's coarser mesh was used.",
    MISSING: "The input file was not found, so the model's coarser mesh was used. Say where it is "
    "with --shapes.",
    CHANGED: "The input file has changed since, so the model's coarser mesh was used. Give the "
    "original with --shapes, or build or fit again.",
    UNREADABLE: "The input file cannot be read with the model's options, so the model's coarser "
    "mesh was used. Build or fit it with the same labels.",
}
# Subjects handed to the workers at once. Each brings an estimate from every source.
_BATCH = 256


@dataclass(frozen=True, eq=False)
class Placement:
    """The K landmarks on one subject.

    Attributes:
        points: (K, 3) in its LPS mm. A marked subject's own are unchanged.
        spread: (K,) root-mean-square mm from each source's estimate to the carried landmark. A
            marked subject's estimates are the other sources'. NaN where there are fewer than two.
        errors: (K,) mm from a marked subject's own landmarks to those carried from the other
            sources, and otherwise NaN.
        marked: (K,) whether the landmark is the subject's own.
        on_surface: (K,) whether it was carried onto the subject's full surface.
        problem: why the model's mesh was used in place of the full surface, if it was.
    """

    points: Array
    spread: Array
    errors: Array
    marked: Array
    on_surface: Array
    problem: str = ""


class Transfer(NamedTuple):
    """The landmarks on each subject by name, (K, 3) on the mean, and what to look at."""

    placements: dict[str, Placement]
    on_mean: Array
    warnings: list[str]


class _Target(NamedTuple):
    """A subject with each source's (S, K, 3) `estimates`, which are NaN where not to be used.

    `motions` has each source's `affine_to`, if there is a surface to use it on. `own` (K, 3) are
    the subject's own landmarks, NaN where it has none.
    """

    form: Form
    surface: SurfaceFiles
    estimates: Array
    motions: Sequence[tuple[Array, Array]]
    own: Array


def transfer_landmarks(
    sources: Sequence[Source],
    mean: Member,
    subjects: Sequence[Member],
    surfaces: Mapping[str, SurfaceFiles],
    options: Options,
    workers: Workers,
) -> Transfer:
    """Carry matched `sources` to the `subjects`, whose `surfaces` are given by name."""
    cells, names = sources[0].cells, [described(each.member.name) for each in sources]
    on_mean = np.array([each.carry_to(mean) for each in sources])
    radius = patch_radius(Form(mean.points, cells))
    trusted, warnings = compare_sources(on_mean, names, sources[0].listed.labels, radius)

    def files_of(member: Member) -> SurfaceFiles:
        return SurfaceFiles() if member is mean else surfaces.get(member.name, SurfaceFiles())

    marked = [(each.form, files_of(each.member).files, each.anchors) for each in sources]
    readers = workers if any(each.files for each in surfaces.values()) else Workers(1)
    patches = readers.map("Reading the marked", partial(_patches, options=options), marked)
    lying_on = np.array([_lies_on(*each) for each in zip(sources, patches, strict=True)])
    on_surface = 2 * (lying_on & trusted).sum(0) >= trusted.sum(0)
    warnings += _off_surface_warnings(sources, lying_on, on_surface)
    facing = np.array([p.facing if p else s.facing for s, p in zip(sources, patches, strict=True)])

    def target(member: Member) -> _Target:
        itself = np.array([each.member is member for each in sources])
        estimates = np.array([each.carry_to(member) for each in sources])
        estimates[~trusted | itself[:, None]] = np.nan
        own = sources[int(itself.argmax())].listed.points if itself.any() else np.nan * estimates[0]
        files = files_of(member)
        motions = [each.affine_to(member) for each in sources if files.files]
        return _Target(form_of(member, cells), files, estimates, motions, own)

    work = partial(_place, patches=patches, facing=facing, on_surface=on_surface, options=options)
    placements: dict[str, Placement] = {}
    for start in range(0, len(subjects), _BATCH):
        batch = subjects[start : start + _BATCH]
        placed = readers.map("Placing landmarks", work, list(map(target, batch)))
        placements |= zip((each.name for each in batch), placed, strict=True)
    warnings += _surface_warnings(placements, surfaces, on_surface)
    on_mean[~trusted] = np.nan
    return Transfer(placements, geometric_median(on_mean), warnings)


def _read(files: Sequence[Path], form: Form, options: Options) -> FullSurface | None:
    try:
        return FullSurface.read(files, form, options) if files else None
    except InputError:
        return None


def _patches(task: tuple[Form, Sequence[Path], Array], options: Options) -> Patches | None:
    form, files, marks = task
    surface = _read(files, form, options)
    return Patches.around(marks, surface) if surface else None


def _lies_on(source: Source, patches: Patches | None) -> Array:
    """(K,) whether each landmark is on the source's surface, and not off it on purpose."""
    if patches:
        return source.listed.placed & (patches.gaps <= tuning.ON_SURFACE)
    return source.gaps <= tuning.ON_MESH * patch_radius(source.form)


def _place(
    target: _Target,
    patches: Sequence[Patches | None],
    facing: Array,
    on_surface: Array,
    options: Options,
) -> Placement:
    """One subject's landmarks. `facing` (S, K, 3) are the normals under the sources' own."""
    estimates, (files, problem) = target.estimates, target.surface
    surface = None if np.isnan(estimates).all() else _read(files, target.form, options)
    if files and not surface and not np.isnan(estimates).all():
        problem = UNREADABLE
    if surface and any(patches):
        registration = PatchRegistration(surface)
        estimates = np.array(
            [
                registration.refine(rough, starts, own, maps) if own else rough
                for rough, own, (starts, maps) in zip(
                    estimates, patches, target.motions, strict=True
                )
            ]
        )
    points, snapped = geometric_median(estimates), np.zeros(len(on_surface), bool)
    if surface and len(wanted := np.flatnonzero(on_surface & ~np.isnan(points[:, 0]))):
        normals = mapped_normals(facing[:, :, None], np.array([m for _, m in target.motions]))[
            :, :, 0
        ]
        expected = (normals * ~np.isnan(estimates)).sum(0)[wanted]
        feet = surface.closest(points[wanted], unit(expected))[0]
        near = lengths(feet - points[wanted]) <= tuning.MOST_SNAP * surface.radius
        points[wanted[near]], snapped[wanted[near]] = feet[near], True
    marked = ~np.isnan(target.own[:, 0])
    return Placement(
        np.where(marked[:, None], target.own, points),
        spread(estimates, points),
        lengths(points - target.own),
        marked,
        snapped & ~marked,
        problem,
    )


def _off_surface_warnings(
    sources: Sequence[Source], lying_on: Array, on_surface: Array
) -> list[str]:
    """A sentence for each source that has off its surface what the others have on theirs."""
    warnings = []
    for source, own in zip(sources, lying_on, strict=True):
        expected = on_surface & source.listed.placed
        if (count := np.sum(expected & ~own)) > max(2, expected.sum() / 3):
            warnings.append(
                f"{described(source.member.name)}: {count} of its landmarks lie off its surface, "
                f"unlike the other sources'. Check that {source.file.name} was made on it."
            )
    return warnings


def _surface_warnings(
    placements: Mapping[str, Placement], surfaces: Mapping[str, SurfaceFiles], on_surface: Array
) -> list[str]:
    warnings = []
    for problem, sentence in _WITHOUT_SURFACE.items():
        if names := [name for name, each in placements.items() if each.problem == problem]:
            who = "All subjects" if len(names) == len(placements) else listing(names)
            warnings.append(f"{who}: {sentence}")
    adrift = [
        f"{name} ({count})"
        for name, each in placements.items()
        if name in surfaces and not each.problem
        if (count := np.sum(on_surface & ~each.on_surface & ~each.marked))
    ]
    if adrift:
        cause = f"Some landmarks found no surface nearby on {listing(adrift)}."
        warnings.append(f"{cause} They stay where the model puts them; look for missing parts.")
    return warnings
