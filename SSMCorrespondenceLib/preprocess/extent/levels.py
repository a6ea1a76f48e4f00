"""The levels that all of a cohort reach in one structure, and who is too short to count."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...geometry.connectivity import components
from ...geometry.measures import unit
from ...geometry.similarity import Similarity
from ...options import Options
from ...shapes import Array
from ..pose.surfaces import Map
from . import tuning
from .cuts import Cut
from .overlap import Part, find_pose, mean_part, refine_pose, stretched_misfit
from .specimen import Specimen


@dataclass(frozen=True, eq=False)
class Limits:
    """The mean of a structure's shared part as a `template`, and the `levels` at which it ends."""

    template: Part
    levels: tuple[Cut, ...]

    def carried(self, pose: Similarity) -> list[Cut]:
        """The levels on a subject, given the `pose` that lays it on the template."""
        return [each.moved(pose.inverse()) for each in self.levels]


@dataclass(frozen=True, eq=False)
class Agreement:
    """The `limits`, if the ends are cuts that differ, and each subject's pose on their template.

    A subject that is too short has None for its pose.
    """

    limits: Limits | None
    poses: Sequence[Similarity | None]


def agree_on_levels(cohort: Sequence[Specimen], options: Options, run: Map) -> Agreement | None:
    """None if too few of the subjects have an end that looks cut."""
    cut = [each for each in cohort if each.cuts]
    if not _are_many(len(cut), len(cohort)):
        return None
    # A subject of middling length overlaps well with all, and is not itself the very short one.
    cut.sort(key=lambda each: each.mesh.areas.sum() ** 1.5 / abs(each.volume))
    typical = cut[len(cut) // 2]
    centring = Similarity(np.eye(3), 1.0, -typical.part.points.mean(0))
    reference = typical.moved(centring)
    found = run(partial(_lay_on, reference.part, options), cohort)
    parts, poses = zip(*found, strict=True)
    carried = [
        _Carried.of(number, cut.moved(pose), reference)
        for number, (own, pose) in enumerate(zip(cohort, poses, strict=True))
        for cut in own.cuts
    ]
    short = _too_short(carried, reference.mesh.areas, len(cohort))
    others = [number for number in range(len(cohort)) if number not in short]
    ends = _ends([each for each in carried if each.subject not in short], reference, len(others))
    excesses = np.array(
        [
            [pose.scale * own.excess(end.moved(pose.inverse())) for end in ends]
            for own, pose in zip(cohort, poses, strict=True)
        ]
    )
    lengths = [reference.excess(end) for end in ends]
    posed = [part.moved(pose) for part, pose in found]

    def is_cut(numbers: Sequence[int]) -> bool:
        """Whether these differ from the reference in where they end, and not by being longer."""
        own = [end.shifted(length) for end, length in zip(ends, lengths, strict=True)]
        tasks = [(posed[n], list(zip(own, excesses[n] - lengths, strict=True))) for n in numbers]
        ratios = run(partial(_stretch_misfit, reference.part), tasks)
        if DEBUG: print('   ratios',np.round(np.exp(np.log(ratios).mean()),2),np.round(sorted(ratios),2))
        return bool(np.log(ratios).mean() > np.log(tuning.STRETCH_MISFIT))

    differing = [
        end
        for end, spread in zip(ends, excesses[others].std(0), strict=True)
        if spread
        > max(tuning.AGREEING_RADII * reference.part.radius, tuning.AGREEING_DEPTHS * end.depth)
    ]
    if DEBUG: print('   short',short,'sd/radius',(excesses[others].std(0)/reference.part.radius).round(2),'sd/depth',(excesses[others].std(0)/[e.depth for e in ends]).round(1),'scales',np.round([p.scale for p in poses],2).take([0,1,2,3]),''.join('m' if p.mirrored else '.' for p in poses))
    if DEBUG: print('   misfit',np.round(np.quantile([stretched_misfit(p,reference.part) for p in posed],[0.5,1]),3),'face/area,/silh',np.round(np.median([[(f:=-own.mesh.vectors[~c.shifted(-c.depth-1e-3).beyond(own.mesh)].sum(0)@c.normal)/own.mesh.areas.sum(),f/np.maximum(-own.mesh.vectors@c.normal,0).sum()] for own in cohort for c in own.cuts],0),2))
    # Those who end where the reference does fit equally well either way.
    telling = sorted(others, key=lambda n: -np.abs(excesses[n] - lengths).sum())
    if not (differing and is_cut(telling[: min(tuning.MOST_STRETCHED, -(-len(others) // 2))])):
        short = [number for number in short if is_cut([number])]
        return Agreement(None, [None if n in short else each for n, each in enumerate(poses)])
    # Size and pose are found again from the shared part alone, which new subjects are fitted to.
    shared = Part.of(reference.mesh, [*reference.cuts, *differing], reference.volume)
    template = mean_part(shared, [posed[number] for number in others])
    tasks = [(parts[number], poses[number]) for number in others]
    final = dict(zip(others, run(partial(_refine, template), tasks), strict=True))
    levels = tuple(
        end.shifted(
            min(e.scale * cohort[n].clearance(end.moved(e.inverse())) for n, e in final.items())
        )
        for end in differing
    )
    return Agreement(Limits(template, levels), [final.get(n) for n in range(len(cohort))])


@dataclass(frozen=True, eq=False)
class _Carried:
    """A `cut` of one `subject` on the reference, and (V,) which vertices that subject has `lost`."""

    subject: int
    cut: Cut
    lost: Array

    @classmethod
    def of(cls, subject: int, cut: Cut, reference: Specimen) -> _Carried:
        lost = cut.shifted(-cut.depth).beyond(reference.mesh)
        # A subject that reaches further shares the reference's own end.
        for own in () if lost.any() else reference.cuts_at(cut):
            lost = own.shifted(-own.depth).beyond(reference.mesh)
        return cls(subject, cut, lost)


def _are_many(count: int, total: int) -> bool:
    return count > max(tuning.CUT_SHARE * total, 1)


def _too_short(carried: Sequence[_Carried], areas: Array, total: int) -> list[int]:
    """The few subjects, if any, that would cost all the others much of their surface."""
    lost = np.zeros((total, len(areas)), bool)
    for each in carried:
        lost[each.subject] |= each.lost
    order, short = np.argsort(-(lost @ areas), kind="stable"), 0
    kept = [areas[~lost[order[count:]].any(0)].sum() for count in range(total // 4 + 1)]
    if DEBUG: print('   kept',np.round(kept/areas.sum(),2))
    for count in range(1, len(kept)):
        limit = max(tuning.SHORT_COST, tuning.SHORT_COST_PER_SHARE * (count - short) / total)
        # There must be a gap between these and the next, not only a steady rise.
        if kept[count - 1] < (1 - tuning.SHORT_COST) * kept[count] > kept[short] * (1 - tuning.SHORT_COST) / (1 - limit):
            short = count
    return order[:short].tolist()


def _ends(carried: Sequence[_Carried], reference: Specimen, total: int) -> list[Cut]:
    """For each end at which many subjects are cut, a level on the reference that all reach."""
    lost = np.array([each.lost for each in carried], np.float32)
    normals = np.array([each.cut.normal for each in carried])
    alike = (lost @ lost.T > 0) & (normals @ normals.T > tuning.FACING)
    groups, mesh, ends = components(len(carried), *np.nonzero(alike)), reference.mesh, []
    for group in range(groups.max() + 1):
        members = [each for each, own in zip(carried, groups, strict=True) if own == group]
        if not _are_many(len({each.subject for each in members}), total):
            continue
        normal = unit(normals[groups == group].sum(0))
        height = min((each.cut.rim @ normal).min() for each in members)
        depth = float(np.median([each.cut.depth for each in members]))
        gone = mesh.reached(mesh.vertices @ normal > height, lost[groups == group].any(0))
        if len(rim := mesh.vertices[mesh.outline(gone)]):
            rim = rim + np.outer(height - rim @ normal, normal)
            width = float(np.median([each.cut.width for each in members]))
            ends.append(Cut(rim, normal, width, depth))
    return ends


def _lay_on(template: Part, options: Options, own: Specimen) -> tuple[Part, Similarity]:
    return own.part, find_pose(own.part, template, options)


def _refine(template: Part, task: tuple[Part, Similarity]) -> Similarity:
    return refine_pose(task[0], template, task[1])


def _stretch_misfit(template: Part, task: tuple[Part, Sequence[tuple[Cut, float]]]) -> float:
    from ..pose.rigid_search import iterative_closest_points
    from .overlap import _keys
    part,pins=task; r=template.radius
    k=template.radius/part.radius
    pose=Similarity(np.eye(3),k,template.points.mean(0)-k*part.points.mean(0))
    R,s,_=iterative_closest_points(_keys(part.moved(pose),r)[:200],_keys(template,r)[:200],np.eye(3)[None],np.zeros((1,1,3)),8,True)
    pose=pose.then(Similarity(R[0],1.,r*s[0,0]))
    pins2=[(c,float(c.heights(pose(c.shifted(e).centre)))) for c,e in pins]
    a,b,f=stretched_misfit(part, template, pins),stretched_misfit(part.moved(pose), template, pins2),stretched_misfit(part, template)
    if DEBUG: print(f'{a/f:.2f}/{b/f:.2f}',end=' ')
    return min(a,b)/f
DEBUG=False
