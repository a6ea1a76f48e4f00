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
from .confidence import faults, judge_search, match
from .detector import Detector
from .fitting import Fit, field_stiffness, fit_model, relax
from .initial_pose import place, usual_poses
from .interior import interior_calibration, interior_faults
from .prior import Prior
from .start import Start

_COARSE_ROUNDS, _FINE_ROUNDS = 5, 4
# Added to the network's variance, in squared steps, so that no point is trusted without limit.
_DOUBT = 0.1
# The correlation by which the other side must win, unless the model has subjects of both.
_OTHER_SIDE = 0.03
# What a shape wholly outside the scan would give up.
_OUTSIDE = 0.3


class Found(NamedTuple):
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
    """All that is the same for every scan. With `mrf`, points may leave the model's shapes."""

    model: ShapeModel
    detector: Detector
    prior: Prior
    poses: Array
    calibration: Array
    mrf: bool

    @classmethod
    def of(cls, model: ShapeModel, modes: str, mrf: bool) -> Search:
        poses = usual_poses(model, flat=model.record["appearance"]["dimensions"] == 2)
        detector = Detector.of(model)
        calibration = np.hstack([detector.calibration, interior_calibration(appearance_of(model))])
        return cls(model, detector, Prior.of(model, modes), poses, calibration, mrf)

    def __call__(self, scan: Volume, start: Start, sides: tuple[bool, ...]) -> Found:
        """Search from `start`, for the model as it is or mirrored, as `sides` allow."""
        model, steps = self.model, self.detector.steps
        rivals = []
        for mirrored in sides:
            poses = self.poses @ MIRROR if mirrored else self.poses
            for pose in place(model, scan, start, poses, steps[0]):
                fit = Fit(pose, np.zeros(len(self.prior.steps)))
                rivals.append(self._refine(scan, fit, pose(model.mean), 0))
        state = max(rivals, key=lambda each: self._merit(scan, start, each))
        for level in range(1, len(steps)):
            state = self._refine(scan, state.fit, state.points, level)
        points, mirrored = state.points, state.fit.pose.mirrored
        inside = within(scan, points).mean()
        profiles = self._profiles(scan, state)
        matched = match(profiles, appearance_of(model).mean)
        own = faults(model, points, mirrored, matched, state.variances, inside)
        judged = judge_search(np.r_[own, interior_faults(profiles)], self.calibration)
        return Found(points, mirrored, *judged)

    def _refine(self, scan: Volume, fit: Fit, points: Array, level: int) -> _State:
        mean, probes = self.model.mean, self.detector.probes
        step, network = self.detector.steps[level], self.detector.networks[level]
        window = Window.around(scan, points, REACH * step, step)
        stiffness = field_stiffness(mean, probes.edges, step)
        for _ in range(_FINE_ROUNDS if level else _COARSE_ROUNDS):
            normals = probes.normals(points, fit.pose.mirrored)
            seen = observe(window, points, normals, probes.tangents @ fit.pose.rotation, step)
            offsets, variances = network.offsets(seen, probes.sites)
            targets = points + step * offsets[:, None] * normals
            precisions = 1 / (variances + _DOUBT) / step**2
            fit = fit_model(fit, mean, self.prior, targets, normals, precisions)
            points = fit.points(mean, self.prior)
            if self.mrf and level:
                normals = probes.normals(points, fit.pose.mirrored)
                points = relax(points, targets, normals, precisions, stiffness)
        return _State(fit, points, variances)

    def _profiles(self, scan: Volume, state: _State) -> Array:
        appearance = appearance_of(self.model)
        normals = self.detector.probes.normals(state.points, state.fit.pose.mirrored)
        step = appearance.offsets[1] - appearance.offsets[0]
        return normalised_profiles(scan, state.points, normals, step)

    def _merit(self, scan: Volume, start: Start, state: _State) -> float:
        one_sided = not any(member.mirrored for member in self.model.members)
        handicap = _OTHER_SIDE * (one_sided and state.fit.pose.mirrored)
        handicap += _OUTSIDE * (1 - within(scan, state.points).mean())
        matched = match(self._profiles(scan, state), appearance_of(self.model).mean)
        return matched - handicap - float(start.penalty(state.points.mean(0)))
