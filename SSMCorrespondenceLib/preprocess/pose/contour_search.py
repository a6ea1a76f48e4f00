"""The start, direction, turn and side with which one outline best lies on another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.similarity import MIRROR, kabsch
from ...geometry.warping import Warp
from ...shapes import Array
from ..curve.outline import SAMPLES, Outline, tangents

ROUNDING = 1e-3
"""Mismatches this small come from sampling."""
# A tangent that is off by one radian counts as much as this distance, at unit size.
_TANGENT_WEIGHT = 0.25
_LANDMARK_WEIGHT = 2.0
_KEPT = 6
# A lie whose mismatch is within this of the best may yet be the right one.
_RIVAL = 0.04
_NEARLY_FREE = 0.002


@dataclass(frozen=True, eq=False)
class ContourSamples:
    """An outline in its working frame, as the pose search sees it.

    `keys` (P, SAMPLES, 2, 3) are each line's points and tangents, weighed so that their summed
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
        directions = np.array([tangents(own, line.closed, 1.5) for own, line in pairs])
        keys = np.stack([points, _TANGENT_WEIGHT * directions], 2)
        marks = None if outline.landmarks is None else outline.working(outline.landmarks)
        return cls(keys * np.sqrt(outline.shares / SAMPLES)[:, None, None, None], marks, directions)

    @classmethod
    def average(cls, contour_samples: Sequence[ContourSamples], exemplar: int) -> ContourSamples:
        marks = [each.landmarks for each in contour_samples if each.landmarks is not None]
        keys = np.mean([each.keys for each in contour_samples], 0)
        return cls(keys, np.mean(marks, 0) if marks else None, contour_samples[exemplar].exemplar)

    def mirror_image(self) -> ContourSamples:
        marks = None if self.landmarks is None else self.landmarks @ MIRROR
        return ContourSamples(self.keys @ MIRROR, marks, self.exemplar @ MIRROR)


@dataclass(frozen=True, eq=False)
class ContourPose:
    """One way to lay an outline on a target, and the mean squared `mismatch` that it leaves.

    Each line is first reversed where `backward` (P,) says, then begun at its place in `starts`.
    """

    rotation: Array
    mirrored: bool
    backward: Array
    starts: Array
    mismatch: float

    def directions(self, samples_of_contour: ContourSamples, closed: Sequence[bool]) -> Array:
        """(P, SAMPLES, 3) the sketch's tangents as they then lie."""
        lines = zip(samples_of_contour.exemplar, closed, self.backward, self.starts, strict=True)
        shifted = [
            np.roll(-_backward(own, wraps) if backward else own, -round(start * SAMPLES), 0)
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
    """The best few lies of each of the `reflections` (True is mirrored), best first.

    Where the orientation is to be `kept`, the best lie with that orientation is always among them.
    """
    parts = list(map(_covariances, moving.keys, target.keys, closed))
    squares = float((moving.keys**2).sum() + (target.keys**2).sum())
    guided = np.zeros((3, 3))
    if moving.landmarks is not None and target.landmarks is not None:
        weight = _LANDMARK_WEIGHT / len(moving.landmarks)
        guided = weight * moving.landmarks.T @ target.landmarks
        squares += weight * float((moving.landmarks**2).sum() + (target.landmarks**2).sum())
    contour_poses: list[ContourPose] = []
    for mirrored in reflections:
        # Each line proposes the turns that suit it, and then all lines settle under each turn.
        seeds = np.concatenate([_peaks(part + guided, mirrored) for part in parts])
        rotations = kabsch(seeds, mirrored)
        if kept:
            rotations = np.concatenate([rotations, [MIRROR if mirrored else np.eye(3)]])
        for _ in range(1 if len(parts) == 1 else 3):
            fits = [np.einsum("tij,dsij->tds", rotations, part) for part in parts]
            picks = [np.divmod(fit.reshape(len(fit), -1).argmax(1), fit.shape[2]) for fit in fits]
            totals = guided + sum(part[pick] for part, pick in zip(parts, picks, strict=True))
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
        contour_poses += dict.fromkeys(
            _plausible(found, moving, target, closed) + found[-1:] * kept
        )
    return sorted(contour_poses, key=lambda contour_pose: contour_pose.mismatch)


def stretched_mismatches(directions: Array, exemplar: Array, closed: Sequence[bool]) -> Array:
    """(B,) what is left between (B, P, K, 3) tangents and an exemplar's after stretching."""
    parts = zip(directions.swapaxes(0, 1), exemplar, closed, strict=True)
    return np.mean([Warp(*part, _NEARLY_FREE).mismatches for part in parts], 0)


def _plausible(
    contour_poses: list[ContourPose],
    moving: ContourSamples,
    target: ContourSamples,
    closed: Sequence[bool],
) -> list[ContourPose]:
    """The rivals of the best lie, without those that stretching shows to be wrong.

    At equal spacing, a bump that has slid far along its side fits no better than on another side.
    """
    least = min(contour_pose.mismatch for contour_pose in contour_poses)
    rivals = [
        contour_pose for contour_pose in contour_poses if contour_pose.mismatch <= least + _RIVAL
    ]
    if len(rivals) == 1:
        return rivals
    directions = np.array([contour_pose.directions(moving, closed) for contour_pose in rivals])
    # Every other sample is enough to see a feature on the wrong side.
    totals = stretched_mismatches(directions[:, :, ::2], target.exemplar[:, ::2], closed)
    totals += [contour_pose.mismatch for contour_pose in rivals]
    limit = 2 * totals.min() + 10 * ROUNDING
    return [
        contour_pose for contour_pose, total in zip(rivals, totals, strict=True) if total <= limit
    ]


def _backward(samples: Array, closed: bool) -> Array:
    return np.roll(samples[::-1], int(closed), 0)


def _covariances(keys: Array, target: Array, closed: bool) -> Array:
    """(2, starts, 3, 3) of one line with its target, forward and backward, from every start."""
    both = np.array([keys, _backward(keys, closed) * [[1], [-1]]])
    if not closed:
        return (both.reshape(2, -1, 3).mT @ target.reshape(-1, 3))[:, None]
    spectra = np.fft.rfft(both, axis=1).mT @ np.fft.rfft(target, axis=0).conj()
    return np.fft.irfft(spectra, SAMPLES, axis=1)


def _peaks(covariances: Array, mirrored: bool) -> Array:
    """(T, 3, 3) those that fit better than their neighbouring starts."""
    if covariances[..., 2].any():
        fits = (kabsch(covariances, mirrored) * covariances).sum((2, 3))
    else:
        (xx, xy), (yx, yy) = np.moveaxis(covariances[..., :2, :2], (2, 3), (0, 1))
        fits = np.hypot(xx - yy, xy + yx) if mirrored else np.hypot(xx + yy, xy - yx)
    peaks = (fits >= np.roll(fits, 1, 1)) & (fits >= np.roll(fits, -1, 1))
    return covariances[peaks][np.argsort(-fits[peaks], kind="stable")[:_KEPT]]
