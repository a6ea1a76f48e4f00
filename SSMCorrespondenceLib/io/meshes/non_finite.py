"""Vertices whose coordinates are NaN or infinite: a few are dropped, and many are refused."""

from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...shapes import Surface
from ...wording import counted

# The triangles that may be lost with such vertices: this many, or this share of a large mesh, but
# never more than the last share. A vertex has about six. More than that is damage, not a blemish.
_FEW_TRIANGLES, _SMALL_SHARE, _MOST_SHARE = 100, 0.005, 0.05


@dataclass(frozen=True, eq=False)
class MendedSurface(Surface):
    """What is left of a mesh once `dropped` non-finite vertices and their triangles are gone."""

    dropped: int


def drop_non_finite(surface: Surface, source: object) -> Surface:
    """The surface itself if it is finite, or else a `MendedSurface`. Errors name the `source`."""
    if np.isfinite(surface.vertices).all():
        return surface
    finite = np.all(np.isfinite(surface.vertices), axis=1)
    whole = np.all(finite[surface.triangles], axis=1)
    count, lost = int(np.sum(~finite)), int(np.sum(~whole))
    if lost > min(max(_FEW_TRIANGLES, _SMALL_SHARE * len(whole)), _MOST_SHARE * len(whole)):
        cause = (
            f"The coordinates of {counted(count, 'vertex', 'vertices')} are not finite, which "
            f"spoils {lost:,} of its {len(whole):,} triangles. That is too many to drop."
        )
        raise InputError(source, cause, "Correct those vertices, or export the mesh again.")
    numbers = np.cumsum(finite) - 1
    return MendedSurface(surface.vertices[finite], numbers[surface.triangles[whole]], count)


def dropped_vertices(surface: object) -> int:
    """How many non-finite vertices a structure lost on being read."""
    return surface.dropped if isinstance(surface, MendedSurface) else 0
