"""The levels that all of a cohort reach in one structure, and who is too short to count."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ...geometry.connectivity import components
from ...geometry.measures import unit
from ...geometry.similarity import Similarity, rms_radius
from ...options import Options
from ...shapes import Array
from ..pose.surfaces import Map
from . import tuning
from .cuts import Cut
from .evidence import Evidence, are_domes
from .limits import Limits
from .mesh import Mesh
from .overlap import Part, find_pose, mean_part, refine_pose
from .specimen import Specimen


@dataclass(frozen=True, eq=False)
class Agreement:
    """The numbers of the subjects that are too `short`, and the `limits` if any are needed.

    `poses` lay each of the other subjects, by its number, on the limits' template.
    """

    short: Sequence[int] = ()
    limits: Limits | None = None
    poses: Mapping[int, Similarity] = field(default_factory=dict)


def agree_on_levels(cohort: Sequence[Specimen], options: Options, run: Map) -> Agreement:
    """Nothing is registered unless many subjects have an end that looks cut."""
    if not (options.trim and _are_many(sum(bool(each.cuts) for each in cohort), len(cohort))):
        return Agreement()
    reference = _reference(cohort)
    parts, poses = zip(*run(partial(_lay_on, reference.part, options), cohort), strict=True)
    carried = [
        _Carried.of(number, cut.moved(pose), reference)
        for number, (own, pose) in enumerate(zip(cohort, poses, strict=True))
        for cut in own.cuts
    ]
    short = _too_short(carried, reference.mesh, len(cohort))
    others = [number for number in range(len(cohort)) if number not in short]
    ends = _ends([each for each in carried if each.subject not in short], reference, len(others))
    if not ends:
        return Agreement()
    posed = list(map(Part.moved, parts, poses))
    excesses = [
        [pose.scale * own.excess(end.moved(pose.inverse())) for end in ends]
        for own, pose in zip(cohort, poses, strict=True)
    ]
    evidence = Evidence(reference, ends, posed, np.array(excesses), are_domes(cohort), run)
    if not (ends := evidence.differing_cuts(others)):
        return Agreement([number for number in short if evidence.is_cut_short(number)])
    # Size and pose are found again from the shared part alone, as they will be for new subjects.
    shared = Part.of(reference.mesh, [*reference.cuts, *ends], reference.thickness)
    template = mean_part(shared, [posed[number] for number in others])
    tasks = [(parts[number], poses[number]) for number in others]
    final = dict(zip(others, run(partial(_refine, template), tasks), strict=True))
    levels = (
        end.shifted(
            min(e.scale * cohort[n].clearance(end.moved(e.inverse())) for n, e in final.items())
        )
        for end in ends
    )
    return Agreement(short, Limits(template, tuple(levels)), final)


@dataclass(frozen=True, eq=False)
class _Carried:
    """A `cut` of one `subject` on the reference, and (V,) the vertices that are `lost` to it."""

    subject: int
    cut: Cut
    lost: Array

    @classmethod
    def of(cls, subject: int, cut: Cut, reference: Specimen) -> _Carried:
        lost = reference.beyond(cut.shifted(-cut.depth))
        # A subject that reaches further shares the reference's own end.
        for own in () if lost.any() else reference.cuts_at(cut):
            lost = own.face(reference.mesh)
        return cls(subject, cut, lost)


def _are_many(count: int, total: int) -> bool:
    return count > max(tuning.CUT_SHARE * total, 1)


def _reference(cohort: Sequence[Specimen]) -> Specimen:
    """A cut subject of middling length, centred. It overlaps well with all, in whatever order."""
    cut = sorted((e for e in cohort if e.cuts), key=lambda e: e.mesh.areas.sum() / e.thickness**2)
    typical = cut[len(cut) // 2]
    return typical.moved(Similarity(np.eye(3), 1.0, -typical.surface.vertices.mean(0)))


def _too_short(carried: Sequence[_Carried], mesh: Mesh, total: int) -> list[int]:
    """The few subjects, if any, that would cost all the others much of their extent."""
    lost = np.zeros((total, len(mesh.areas)), bool)
    for each in carried:
        lost[each.subject] |= each.lost
    order, short = np.argsort(-(lost @ mesh.areas), kind="stable"), 0
    most = int(tuning.CUT_SHARE * total)
    kept = [_size(mesh, lost[order[count:]].sum(0) == 0) for count in range(most + 1)]
    for count in range(1, most + 1):
        stands_apart = kept[count - 1] < (1 - tuning.SHORT_COST) * kept[count]
        if stands_apart and kept[0] < (1 - tuning.SUBJECT_WORTH * count / total) * kept[count]:
            short = count
    return order[:short].tolist()


def _size(mesh: Mesh, kept: Array) -> float:
    """Area times radius of the (V,) `kept` vertices. Area alone would undervalue a thin shaft."""
    return float(mesh.areas[kept].sum() * rms_radius(mesh.vertices[kept])) if kept.any() else 0.0


def _ends(carried: Sequence[_Carried], reference: Specimen, total: int) -> list[Cut]:
    """For each end at which many subjects are cut, a level on the reference that all reach."""
    lost = np.array([each.lost for each in carried], np.float32)
    normals = np.array([each.cut.normal for each in carried]).reshape(-1, 3)
    alike = (lost @ lost.T > 0) & (normals @ normals.T > tuning.FACING)
    groups, mesh, ends = components(len(carried), *np.nonzero(alike)), reference.mesh, []
    for group in np.unique(groups):
        members = [each for each, own in zip(carried, groups, strict=True) if own == group]
        if not _are_many(len({each.subject for each in members}), total):
            continue
        # A vessel may turn, so the cuts that lie furthest in decide the direction.
        weights = lost[groups == group] @ mesh.areas
        normal = unit(weights @ normals[groups == group])
        height = min((each.cut.rim @ normal).min() for each in members)
        gone = mesh.reached(mesh.vertices @ normal > height, lost[groups == group].any(0))
        if len(rim := mesh.vertices[mesh.outline(gone)]):
            width, depth = np.median([[e.cut.width, e.cut.depth] for e in members], 0).tolist()
            ends.append(Cut(rim + np.outer(height - rim @ normal, normal), normal, width, depth))
    return ends


def _lay_on(template: Part, options: Options, own: Specimen) -> tuple[Part, Similarity]:
    return own.part, find_pose(own.part, template, options)


def _refine(template: Part, task: tuple[Part, Similarity]) -> Similarity:
    return refine_pose(task[0], template, task[1])
