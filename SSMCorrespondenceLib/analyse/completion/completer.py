"""Completing a partial shape: its pose, its side, its missing part and their uncertainty."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from ...errors import InputError, Problem
from ...geometry.form import Form
from ...geometry.similarity import MIRROR, Similarity, angle_between, kabsch
from ...model import Member, ShapeModel
from ...model.region import Region
from ...preprocess.pose.partial_search import find_candidate_poses
from ...shapes import Array
from ...shapes.record import PassedOver
from ..quality.outliers import FEWEST_SUBJECTS
from .flat_ends import natural_faces
from .part_samples import PartSamples
from .posterior_icp import PosteriorFit, fit_posterior_icp
from .prior import ShapePrior

# The accepted range of the part's area or length, as a fraction of the mean's.
_LEAST_FRACTION, _MOST_FRACTION = 0.05, 3.0
# If size is free, the part is tried at the scales at which it is these fractions of the whole.
_TRIED_FRACTIONS = (0.4, 0.6, 0.85)
# The effective sample size in each iteration of `fit_posterior_icp`: first for the rough fit from
# every candidate pose, and then for the final fit.
_ROUGH_SAMPLES, _ROUGH_SAMPLE_SIZES = 160, np.geomspace(10, 150, 8)
_SAMPLE_SIZES = np.geomspace(100, 600, 10)
# A curve gives fewer independent observations than a surface, by this factor.
_CURVE_FACTOR = 0.25
# The cost of a fit is multiplied by the penalty for a side that no member has, and again for a
# rotation of more than these degrees from an orientation that the members share.
_UNSEEN_POSE_PENALTY, _USUAL_POSE_DEGREES = 1.25, 55
# A pose whose cost is higher by this fraction is less likely by a factor of e.
_COST_TEMPERATURE = 0.05


@dataclass(frozen=True, eq=False)
class Completion:
    """The whole shape as a `member`, in the subject's own LPS mm.

    Attributes:
        deviations: (N,) mm, the standard deviation of each point's distance from the true shape.
        seen: (N,) whether the part covers the point.
        seen_share: the fraction of the whole's area or length that the part covers.
    """

    member: Member
    deviations: Array
    seen: Array
    seen_share: float

    def within(self, region: Region, mean: Form) -> Completion:
        """The same for a region of the whole, whose `mean` shape is given."""
        member = replace(self.member, points=region.interpolate(self.member.points))
        seen = region.interpolate(self.seen.astype(float)) > 0.5
        share = float(np.average(seen, weights=mean.extents))
        return Completion(member, region.interpolate(self.deviations), seen, share)


@dataclass(frozen=True, eq=False)
class Completions:
    """The `wholes` of the usable subjects, in order, and why others were `skipped`.

    `inputs` are the files that were read, and `passed_over` those that were not used.
    """

    model: ShapeModel
    wholes: tuple[Completion, ...]
    skipped: tuple[Problem, ...]
    inputs: tuple[str, ...] = ()
    passed_over: tuple[PassedOver, ...] = ()


class Completer:
    """Completes any number of parts, each without regard to the others."""

    def __init__(self, model: ShapeModel) -> None:
        if not len(model.cells.edges):
            cause = "Its points are not joined into a surface or a curve."
            raise InputError("The model", cause, "Build a model from the shapes themselves.")
        if len(model.members) < FEWEST_SUBJECTS:
            cause = (
                f"It has {len(model.members)} subjects, which is too few to estimate the "
                "uncertainty."
            )
            raise InputError("The model", cause, f"Build it from at least {FEWEST_SUBJECTS}.")
        self.prior, self.welded = ShapePrior.of(model), model.cells.welded
        self._count = len(model.mean)
        mean = self.prior.form.points[: self._count]
        poses = [
            Similarity.between(each.points, mean, mirrored=each.mirrored) for each in model.members
        ]
        self._usual: dict[bool, tuple[Array, bool]] = {}
        for mirrored in {each.mirrored for each in poses}:
            rotations = np.array([each.rotation for each in poses if each.mirrored == mirrored])
            total = rotations.sum(0)
            total[2, 2] *= not self.prior.form.is_flat
            usual = kabsch(total, mirrored)
            self._usual[mirrored] = (
                usual,
                (angle_between(rotations, usual) < _USUAL_POSE_DEGREES).mean() >= 0.9,
            )

    def complete(self, part: Form, reflections: Sequence[bool] = (False, True)) -> Completion:
        """Complete a `part` that is in the subject's own LPS mm.

        `reflections` lists what is tried: False for the part as it is, and True for its mirror
        image.
        """
        prior, samples = self.prior, PartSamples.of(part)
        mean = prior.form
        ratio = part.extents.sum() / mean.extents.sum()
        if not prior.scaling and not _LEAST_FRACTION < ratio < _MOST_FRACTION:
            measure = "area" if part.is_surface else "length"
            cause = f"Its {measure} is {ratio:.2g} times that of the model's mean."
            raise InputError(
                "The part", cause, "Check its label, and that it is in the model's units."
            )
        if mean.is_flat and not part.is_flat:
            cause = "It does not lie in the plane z = 0, as the model's outlines do."
            raise InputError("The part", cause, "Give its points as x and y.")
        factor = 1.0 if part.is_surface else _CURVE_FACTOR
        rough = self._rough_fits(samples, reflections, factor)
        first, sense = rough[0]
        samples = replace(samples, directions=sense * samples.directions)
        best = fit_posterior_icp(prior, samples, first.pose, first.shape, factor * _SAMPLE_SIZES)
        natural, may_be_whole = natural_faces(samples, best, mean.cells)
        if natural.any():
            samples = replace(samples, faces=samples.faces * ~natural)
            best = fit_posterior_icp(prior, samples, best.pose, best.shape, factor * _SAMPLE_SIZES)
        variances = (prior.deviations(best.observations) / best.pose.scale) ** 2
        pose_variances = self._pose_variances([each for each, _ in rough])
        fitting = best.inlier_weights > 0.25
        warnings = []
        if pose_variances.mean() > variances.mean() / 2:
            warnings.append(
                "It fits nearly as well in another pose. Give its side, or a larger part of the "
                "shape."
            )
        if fitting[samples.faces == 0].mean() < 0.8:
            warnings.append(
                "Much of it does not fit the model; check that it is the structure that was "
                "modelled."
            )
        if may_be_whole:
            warnings.append(
                "Its flat end was taken for a cut, but the model's shapes end flat there too, so "
                "it may be whole. If it is, use fit."
            )
        reach = np.hypot(
            samples.extent ** (1 / (1 + part.is_surface)),
            prior.residual_deviation / best.pose.scale,
        )
        seen = KDTree(samples.points[fitting]).query(best.points)[0] < reach
        share, own = float(np.average(seen, weights=mean.extents)), slice(self._count)
        member = Member("", best.points[own], best.pose.mirrored, warnings=tuple(warnings))
        return Completion(member, np.sqrt(variances + pose_variances)[own], seen[own], share)

    def _rough_fits(
        self, samples: PartSamples, reflections: Sequence[bool], factor: float
    ) -> list[tuple[PosteriorFit, int]]:
        """A rough fit from every candidate pose, best first.

        Each comes with 1, or with -1 if it reversed the direction in which a curve was traced.
        """
        prior = replace(self.prior, radial_basis=self.prior.broad_basis)
        mean, few = prior.form, samples.without_cut_faces(_ROUGH_SAMPLES)
        ratio = few.extent * len(few.points) / mean.extents.sum()
        scales = [(part / ratio) ** (1 / (1 + mean.is_surface)) for part in _TRIED_FRACTIONS]
        senses = (1,) if mean.is_surface else (1, -1)
        fits = []
        for mirrored, sense, scale in product(
            reflections, senses, scales if prior.scaling else [1.0]
        ):
            usual, consistent = self._usual.get(mirrored) or self._other_side(mirrored)
            run = replace(few, directions=sense * few.directions)
            for pose in find_candidate_poses(run, mean, scale, mirrored, usual):
                fit = fit_posterior_icp(prior, run, pose, mean.points, factor * _ROUGH_SAMPLE_SIZES)
                is_rotated = (
                    consistent and angle_between(fit.pose.rotation, usual) > _USUAL_POSE_DEGREES
                )
                penalty = _UNSEEN_POSE_PENALTY ** (int(is_rotated) + (mirrored not in self._usual))
                fits.append((replace(fit, cost=fit.cost * penalty), sense))
        return sorted(fits, key=lambda each: each[0].cost)

    def _other_side(self, mirrored: bool) -> tuple[Array, bool]:
        usual, consistent = self._usual[not mirrored]
        return MIRROR @ usual, consistent

    def _pose_variances(self, fits: Sequence[PosteriorFit]) -> Array:
        """(N,) variance in mm², from the probability that another of the `fits` is the true one."""
        costs = np.array([each.cost for each in fits])
        weights = np.exp((1 - costs / costs[0]) / _COST_TEMPERATURE)
        squares = [
            weight * Form(each.points, self.prior.form.cells).distances(fits[0].points) ** 2
            for weight, each in zip(weights, fits, strict=True)
            if weight > 1e-3
        ]
        return np.sum(squares, 0) / weights.sum()
