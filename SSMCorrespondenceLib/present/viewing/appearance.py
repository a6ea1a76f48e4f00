"""The depths across the boundary at which a model's appearance is shown."""

from __future__ import annotations

from ...model.appearance import Appearance
from ...shapes import Array

_DEPTHS = {"inside": -2, "on the boundary": 0, "outside": 2}
"""Samples from the middle of a profile."""


def appearance_arrays(profiles: Array, appearance: Appearance) -> dict[str, Array]:
    """Point arrays for (N, P) profiles: three depths to colour by, and the whole."""
    columns = depth_columns(appearance).items()
    return {name.split()[-1]: profiles[:, at] for name, at in columns} | {"profile": profiles}


def depth_columns(appearance: Appearance) -> dict[str, int]:
    """The index within a profile of each depth that is shown, by the depth's name."""
    return {name: len(appearance.offsets) // 2 + depth for name, depth in _DEPTHS.items()}
