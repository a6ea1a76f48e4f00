"""The coarse-to-fine search of one scan."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...geometry.similarity import MIRROR
from ...io.volumes import Volume
from ...model import ShapeModel
from ...model.appearance import appearance_of
from ...preprocess.appearance import Window, normalised_profiles, within
from ...shapes import Array
from .boundary import REACH, observe
from .confidence import correlate_profiles, measure_misfit, rate_confidence
from .detector import BoundaryDetector
from .fitting import Fit, field_stiffness, fit_model, relax
from .initial_pose import find_initial_poses, find_typical_poses
from .interior import calibrate_interior, measure_interior
from .prior import ModePrior
from .start import Start

_COARSE_ROUNDS, _FINE_ROUNDS = 5, 4
# Added to the network's variance, in squared steps, so that no point is trusted without limit.
_VARIANCE_FLOOR = 0.1
# A mirrored fit must correlate better by this much to be chosen, unless the model has subjects of
# both sides.
_OTHER_SIDE_PENALTY = 0.03
# The correlation that is subtracted for a shape wholly outside the scan.
_OUTSIDE = 0.3


class SearchResult(NamedTuple):
    """(N, 3) `points` in the scan's LPS mm, and the `reasons` for a low `confidence`."""

    points: Array
    mirrored: bool
    confidence: float
    reasons: tuple[str, ...]


class _State(NamedTuple):
    fit: Fit
    points: Array
    variances: Array


@dataclass(frozen=True, eq=False)
class Search:
    """The parts of a search that are the same for every scan.

    With `mrf`, a Markov random field lets the points depart from the shapes that the model can
    take.
    """

    model: ShapeModel
    detector: BoundaryDetector
    prior: ModePrior
    poses: Array
    calibration: Array
    mrf: bool

    @classmethod
    def of(cls, model: ShapeModel, modes: str, mrf: bool) -> Search:
        poses = find_typical_poses(model, flat=model.record["appearance"]["dimensions"] == 2)
        detector = BoundaryDetector.of(model)
        calibration = np.hstack([detector.calibration, calibrate_interior(appearance_of(model))])
        return cls(model, detector, ModePrior.of(model, modes), poses, calibration, mrf)

    def __call__(self, scan: Volume, start: Start, sides: tuple[bool, ...]) -> SearchResult:
        """Search from `start`, for the model as it is or mirrored, as `sides` allow."""
        model, steps = self.model, self.detector.steps
        candidates = []
        for mirrored in sides:
            poses = self.poses @ MIRROR if mirrored else self.poses
            for pose in find_initial_poses(model, scan, start, poses, steps[0]):
                fit = Fit(pose, np.zeros(len(self.prior.scaled_modes)))
                candidates.append(self._refine(scan, fit, pose(model.mean), 0))
        state = max(candidates, key=lambda each: self._score(scan, start, each))
        for level in range(1, len(steps)):
            state = self._refine(scan, state.fit, state.points, level)
        points, mirrored = state.points, state.fit.pose.mirrored
        inside = within(scan, points).mean()
        profiles = self._profiles(scan, state)
        matched = correlate_profiles(profiles, appearance_of(model).mean)
        own = measure_misfit(model, points, mirrored, matched, state.variances, inside)
        judged = rate_confidence(np.r_[own, measure_interior(profiles)], self.calibration)
        return SearchResult(points, mirrored, *judged)

    def _refine(self, scan: Volume, fit: Fit, points: Array, level: int) -> _State:
        mean, frames = self.model.mean, self.detector.frames
        step, network = self.detector.steps[level], self.detector.networks[level]
        window = Window.around(scan, points, REACH * step, step)
        stiffness = field_stiffness(mean, frames.edges, step)
        for _ in range(_FINE_ROUNDS if level else _COARSE_ROUNDS):
            normals = frames.normals(points, fit.pose.mirrored)
            seen = observe(window, points, normals, frames.tangents @ fit.pose.rotation, step)
            offsets, variances = network.offsets(seen, frames.sites)
            targets = points + step * offsets[:, None] * normals
            precisions = 1 / (variances + _VARIANCE_FLOOR) / step**2
            fit = fit_model(fit, mean, self.prior, targets, normals, precisions)
            points = fit.points(mean, self.prior)
            if self.mrf and level:
                normals = frames.normals(points, fit.pose.mirrored)
                points = relax(points, targets, normals, precisions, stiffness)
        return _State(fit, points, variances)

    def _profiles(self, scan: Volume, state: _State) -> Array:
        appearance = appearance_of(self.model)
        normals = self.detector.frames.normals(state.points, state.fit.pose.mirrored)
        step = appearance.offsets[1] - appearance.offsets[0]
        return normalised_profiles(scan, state.points, normals, step)

    def _score(self, scan: Volume, start: Start, state: _State) -> float:
        one_sided = not any(member.mirrored for member in self.model.members)
        penalty = _OTHER_SIDE_PENALTY * (one_sided and state.fit.pose.mirrored)
        penalty += _OUTSIDE * (1 - within(scan, state.points).mean())
        matched = correlate_profiles(self._profiles(scan, state), appearance_of(self.model).mean)
        return matched - penalty - float(start.penalty(state.points.mean(0)))
