"""What the last axis of the values at a point holds, on curves and on surfaces.

Model files store these arrays, so a channel keeps its number.
"""

from dataclasses import dataclass

POSITION = slice(0, 3)
DIRECTION = slice(3, 6)
"""A surface's outward normal, or a curve's tangent, lightly smoothed."""
DETAIL = slice(6, 9)
"""The direction less its broad trend, which marks ridges, tips and notches."""
VECTORS = (POSITION, DIRECTION, DETAIL)
"""These rotate with the shape. The channels after them are scalars."""


@dataclass(frozen=True)
class Channels:
    """The scalar channels that every domain has.

    Attributes:
        curvature: 1 on a circle or a sphere.
        first_intensity: this channel and all after it hold intensities of the subject's scan.
    """

    curvature: int
    first_intensity: int

    @property
    def appearance(self) -> slice:
        return slice(self.first_intensity, None)


@dataclass(frozen=True)
class CurveChannels(Channels):
    """`place` is the point's fraction of its line's length."""

    place: int


@dataclass(frozen=True)
class SurfaceChannels(Channels):
    """Curvature and intensities are present only if an option uses them.

    Attributes:
        boundary_distance: along the surface to the nearest boundary loop, capped.
        coverage: the coverage potential, which starts at zero.
    """

    boundary_distance: int
    coverage: int


CURVE = CurveChannels(curvature=9, place=10, first_intensity=11)
SURFACE = SurfaceChannels(boundary_distance=9, coverage=10, curvature=11, first_intensity=12)
