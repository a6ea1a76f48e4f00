"""The result of searching one scan."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...io.volumes import Volume
from ...model import Member, ShapeModel
from ...shapes import Array
from .confidence import FLAGGED_BELOW
from .labels import label_volume


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The structure that a `model` found in a `scan`.

    Attributes:
        member: its name, its corresponding points in the scan's LPS mm, whether it is mirrored,
            and as `warnings` the reasons for a flag.
        confidence: about 0.98 for a result like the model's subjects, and under 0.5 if flagged.
        size, to_physical: the scan's grid, as in a `Volume`.
    """

    model: ShapeModel = field(repr=False)
    scan: Path
    member: Member = field(repr=False)
    confidence: float
    size: tuple[int, ...] = field(repr=False)
    to_physical: Array = field(repr=False)

    @property
    def flagged(self) -> bool:
        return self.confidence < FLAGGED_BELOW

    @property
    def scores(self) -> Array:
        """(M,) the shape's coefficients on the model's modes."""
        return self.model.coefficients(self.model.align(self.member))

    def labels(self) -> Volume | None:
        """The label volume on the scan's grid, made anew each time; None for an open shape."""
        grid = Volume(np.broadcast_to(0, self.size), self.to_physical)
        return label_volume(self.model, self.member.points, grid)
