"""The start, direction, rotation and side with which one outline best matches another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.similarity import MIRROR, kabsch
from ...geometry.warping import TimeWarp
from ...shapes import Array
from ..curve.outline import SAMPLES, Outline, tangents
from . import tuning


@dataclass(frozen=True, eq=False)
class ContourSamples:
    """An outline in its working frame, as the pose search sees it.

    `keys` (P, SAMPLES, 2, 3) are each line's points and tangents, weighted so that their summed
    squared differences are a mean. `landmarks` is (K, 3) or None. `exemplar` (P, SAMPLES, 3) are
    the unit tangents of one real outline, which stay sharp where an average's are blurred.
    """

    keys: Array
    landmarks: Array | None
    exemplar: Array

    @classmethod
    def of(cls, outline: Outline) -> ContourSamples:
        points = outline.working(outline.samples)
        pairs = zip(points, outline.lines, strict=True)
        directions = np.array(
            [tangents(own, line.closed, tuning.TANGENT_BLUR) for own, line in pairs]
        )
        keys = np.stack([points, tuning.TANGENT_WEIGHT * directions], 2)
        landmarks = None if outline.landmarks is None else outline.working(outline.landmarks)
        return cls(
            keys * np.sqrt(outline.shares / SAMPLES)[:, None, None, None], landmarks, directions
        )

    @classmethod
    def average(cls, contour_samples: Sequence[ContourSamples], exemplar: int) -> ContourSamples:
        landmarks = [each.landmarks for each in contour_samples if each.landmarks is not None]
        keys = np.mean([each.keys for each in contour_samples], 0)
        return cls(
            keys, np.mean(landmarks, 0) if landmarks else None, contour_samples[exemplar].exemplar
        )

    def mirror_image(self) -> ContourSamples:
        landmarks = None if self.landmarks is None else self.landmarks @ MIRROR
        return ContourSamples(self.keys @ MIRROR, landmarks, self.exemplar @ MIRROR)


@dataclass(frozen=True, eq=False)
class ContourPose:
    """One way to pose an outline on a target, and the mean squared `mismatch` that it leaves.

    Each line is first reversed where `backward` (P,) says, then begun at its place in `starts`.
    """

    rotation: Array
    mirrored: bool
    backward: Array
    starts: Array
    mismatch: float

    def directions(self, samples: ContourSamples, closed: Sequence[bool]) -> Array:
        """(P, SAMPLES, 3) the unit tangents of `samples` in this pose."""
        lines = zip(samples.exemplar, closed, self.backward, self.starts, strict=True)
        shifted = [
            np.roll(-_reverse(own, wraps) if backward else own, -round(start * SAMPLES), 0)
            for own, wraps, backward, start in lines
        ]
        return np.array(shifted) @ self.rotation

    def applied(self, outline: Outline) -> Outline:
        lines = [
            (line.reversed() if backward else line).started_at(start)
            for line, backward, start in zip(outline.lines, self.backward, self.starts, strict=True)
        ]
        return replace(outline, lines=tuple(lines), rotation=outline.rotation @ self.rotation)


def search_contour_poses(
    moving: ContourSamples,
    target: ContourSamples,
    closed: Sequence[bool],
    reflections: Sequence[bool],
    kept: bool,
) -> list[ContourPose]:
    """The best few contour poses for each of the `reflections` (True is mirrored), best first.

    If the orientation is to be `kept`, the best pose with that orientation is always among them.
    """
    parts = list(map(_covariances, moving.keys, target.keys, closed))
    squares = float((moving.keys**2).sum() + (target.keys**2).sum())
    landmark_covariance = np.zeros((3, 3))
    if moving.landmarks is not None and target.landmarks is not None:
        weight = tuning.CONTOUR_LANDMARK_WEIGHT / len(moving.landmarks)
        landmark_covariance = weight * moving.landmarks.T @ target.landmarks
        squares += weight * float((moving.landmarks**2).sum() + (target.landmarks**2).sum())
    poses: list[ContourPose] = []
    for mirrored in reflections:
        # Each line proposes rotations. Under each of them, every line then picks its best start.
        seeds = np.concatenate(
            [_find_peaks(part + landmark_covariance, mirrored) for part in parts]
        )
        rotations = kabsch(seeds, mirrored)
        if kept:
            rotations = np.concatenate([rotations, [MIRROR if mirrored else np.eye(3)]])
        for _ in range(1 if len(parts) == 1 else tuning.MULTI_LINE_ITERATIONS):
            fits = [np.einsum("tij,dsij->tds", rotations, part) for part in parts]
            picks = [np.divmod(fit.reshape(len(fit), -1).argmax(1), fit.shape[2]) for fit in fits]
            totals = landmark_covariance + sum(
                part[pick] for part, pick in zip(parts, picks, strict=True)
            )
            rotations = kabsch(totals, mirrored)
        mismatches = np.maximum(squares - 2 * (rotations * totals).sum((1, 2)), 0)
        backward = np.array([direction for direction, _ in picks], bool).T
        starts = np.array([shift for _, shift in picks]).T / SAMPLES
        found = [
            ContourPose(rotation, mirrored, *rest)
            for rotation, *rest in zip(
                rotations, backward, starts, mismatches.tolist(), strict=True
            )
        ]
        poses += dict.fromkeys(_keep_plausible(found, moving, target, closed) + found[-1:] * kept)
    return sorted(poses, key=lambda pose: pose.mismatch)


def measure_warped_mismatches(directions: Array, exemplar: Array, closed: Sequence[bool]) -> Array:
    """(B,) mismatches of (B, P, K, 3) tangents with an exemplar's, after time warping."""
    parts = zip(directions.swapaxes(0, 1), exemplar, closed, strict=True)
    return np.mean([TimeWarp(*part, tuning.WARP_STIFFNESS).mismatches for part in parts], 0)


def _keep_plausible(
    poses: list[ContourPose],
    moving: ContourSamples,
    target: ContourSamples,
    closed: Sequence[bool],
) -> list[ContourPose]:
    """The best pose and its close rivals, without those that still fit badly after stretching.

    Stretching is needed because, at equal spacing, a bump that has slid far along its side of the
    outline fits no better than a bump on another side.
    """
    least = min(pose.mismatch for pose in poses)
    rivals = [pose for pose in poses if pose.mismatch <= least + tuning.RIVAL_MISMATCH]
    if len(rivals) == 1:
        return rivals
    directions = np.array([pose.directions(moving, closed) for pose in rivals])
    step = tuning.WARP_SAMPLE_STEP
    totals = measure_warped_mismatches(directions[:, :, ::step], target.exemplar[:, ::step], closed)
    totals += [pose.mismatch for pose in rivals]
    limit = tuning.WARPED_RIVAL_RATIO * totals.min() + tuning.WARPED_RIVAL_SLACK
    return [pose for pose, total in zip(rivals, totals, strict=True) if total <= limit]


def _reverse(samples: Array, closed: bool) -> Array:
    return np.roll(samples[::-1], int(closed), 0)


def _covariances(keys: Array, target: Array, closed: bool) -> Array:
    """(2, starts, 3, 3) of one line with its target, forward and backward, from every start."""
    both = np.array([keys, _reverse(keys, closed) * [[1], [-1]]])
    if not closed:
        return (both.reshape(2, -1, 3).mT @ target.reshape(-1, 3))[:, None]
    spectra = np.fft.rfft(both, axis=1).mT @ np.fft.rfft(target, axis=0).conj()
    return np.fft.irfft(spectra, SAMPLES, axis=1)


def _find_peaks(covariances: Array, mirrored: bool) -> Array:
    """(T, 3, 3) the best covariances among those that fit better than their neighbours."""
    if covariances[..., 2].any():
        fits = (kabsch(covariances, mirrored) * covariances).sum((2, 3))
    else:
        (xx, xy), (yx, yy) = np.moveaxis(covariances[..., :2, :2], (2, 3), (0, 1))
        fits = np.hypot(xx - yy, xy + yx) if mirrored else np.hypot(xx + yy, xy - yx)
    peaks = (fits >= np.roll(fits, 1, 1)) & (fits >= np.roll(fits, -1, 1))
    return covariances[peaks][np.argsort(-fits[peaks], kind="stable")[: tuning.STARTS_PER_LINE]]
