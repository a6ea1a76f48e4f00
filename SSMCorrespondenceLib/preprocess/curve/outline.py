"""One subject's lines, and the frame in which they are compared with others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...geometry.measures import lengths, unit
from ...geometry.polyline import Polyline
from ...geometry.similarity import kabsch
from ...shapes import Array
from . import tuning

SAMPLES = tuning.SAMPLES


@dataclass(frozen=True, eq=False)
class Outline:
    """`lines` and the user's (K, 3) `landmarks` in the subject's own LPS mm.

    `rotation` (3, 3) takes directions to the working frame, where the outline is centred and has
    unit size. It drops the third axis of a flat outline. `scan` is given only if its
    intensities are used in the correspondence, and `spacing` is the option that it is read with.
    """

    lines: tuple[Polyline, ...]
    landmarks: Array | None
    rotation: Array
    scan: Path | None = None
    spacing: str = ""

    @classmethod
    def of(
        cls,
        lines: Sequence[Polyline],
        landmarks: Array | None,
        scan: Path | None = None,
        spacing: str = "",
    ) -> Outline:
        return cls(tuple(map(_start_at_outermost, lines)), landmarks, np.eye(3), scan, spacing)

    @cached_property
    def samples(self) -> Array:
        """(P, SAMPLES, 3) mm."""
        return np.array([line.even(SAMPLES) for line in self.lines])

    @cached_property
    def shares(self) -> Array:
        """(P,) each line's share of the length."""
        sizes = np.array([line.length for line in self.lines])
        return sizes / sizes.sum()

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        centre = self.shares @ self.samples.mean(1)
        offsets = self.samples - centre
        return centre, np.tensordot(self.shares, offsets.mT @ offsets, 1) / SAMPLES

    def working(self, points: Array) -> Array:
        """(..., 3) points of the subject, in the working frame."""
        centre, covariance = self._moments
        return (points - centre) @ self.rotation / np.sqrt(np.trace(covariance))

    @property
    def plane(self) -> tuple[Array, float]:
        """The normal (3,) of the best-fitting plane, and the thickness over the width."""
        if not self.samples[..., 2].any():
            return np.array([0, 0, 1.0]), 0.0
        variances, axes = np.linalg.eigh(self._moments[1])
        return axes[:, 0], float(np.sqrt(abs(variances[0]) / (variances[1] + 1e-9 * variances[2])))


def tangents(points: Array, closed: bool, blur: float) -> Array:
    """(K, 3) unit tangents of (K, 3) equally spaced points, smoothed over `blur` of them."""
    steps = (
        np.roll(points, -1, 0) - np.roll(points, 1, 0) if closed else np.gradient(points, axis=0)
    )
    return unit(gaussian_filter1d(steps, blur, axis=0, mode="wrap" if closed else "nearest"))


def _start_at_outermost(line: Polyline) -> Polyline:
    """Start a closed line at its outermost vertex, wherever its tracing began."""
    if not line.closed:
        return line
    centre = np.diff(line.knots) @ (line.vertices[1:] + line.vertices[:-1]) / 2
    outermost = int(lengths(line.vertices[:-1] - centre).argmax())
    return Polyline.through(np.roll(line.vertices[:-1], -outermost, 0), True)


@dataclass(frozen=True)
class Planes:
    """The planes in which a cohort's outlines lie.

    Attributes:
        up: the side from which flat outlines are seen; None if they are not flat.
        parallel: whether their planes are about parallel. If so, an outline that must be flipped
            over to match is a mirror image.
    """

    up: tuple[float, ...] | None
    parallel: bool

    @classmethod
    def of(cls, outlines: Sequence[Outline]) -> Planes:
        normals, thicknesses = map(np.array, zip(*(each.plane for each in outlines), strict=True))
        if np.median(thicknesses) > tuning.MAX_FLAT_THICKNESS:
            return cls(None, False)
        up = np.linalg.eigh(normals.T @ normals)[1][:, -1]
        up *= np.sign(up[np.abs(up).argmax()])
        return cls(
            tuple(up.tolist()),
            bool(np.mean(np.abs(normals @ up) > tuning.PARALLEL_COSINE) >= tuning.PARALLEL_SHARE),
        )

    def laid(self, outline: Outline) -> Outline:
        """The outline with a flat working frame, reached by the smallest rotation."""
        if self.up is None:
            return outline
        up, normal = np.array(self.up), outline.plane[0]
        normal = normal if normal @ up >= 0 else -normal
        rotation = _shortest_rotation(normal, up) @ _shortest_rotation(up, np.array([0, 0, 1.0]))
        return replace(outline, rotation=rotation * [1, 1, 0])


def _shortest_rotation(start: Array, end: Array) -> Array:
    axis = np.cross(start, end)
    return kabsch(np.outer(start, end) + np.outer(axis, axis)) if axis.any() else np.eye(3)
