"""What a model keeps in order to search scans, beside its shape and appearance."""

from __future__ import annotations

from dataclasses import dataclass

from ...model import ShapeModel
from ...model.appearance import attachments_under
from ...shapes import Array
from .boundary import SamplingFrames
from .network import Network

_PREFIX = "search/"


@dataclass(frozen=True, eq=False)
class BoundaryDetector:
    """A network for each level of the search, and the `calibration` of its confidence.

    `steps` (L,) are the levels' sample spacings in mm, coarsest first.
    """

    frames: SamplingFrames
    steps: Array
    networks: tuple[Network, ...]
    calibration: Array

    @classmethod
    def of(cls, model: ShapeModel) -> BoundaryDetector:
        own = attachments_under(model, _PREFIX)
        levels = range(len(own["steps"]))
        networks = tuple(
            Network(attachments_under(model, f"{_PREFIX}{level}/")) for level in levels
        )
        frames = SamplingFrames(model.cells, own["sites"], own["tangents"])
        return cls(frames, own["steps"], networks, own["calibration"])

    def attachments(self) -> dict[str, Array]:
        arrays = {"sites": self.frames.sites, "tangents": self.frames.tangents}
        arrays |= {"steps": self.steps, "calibration": self.calibration}
        for level, network in enumerate(self.networks):
            arrays |= {f"{level}/{name}": array for name, array in network.arrays.items()}
        return {_PREFIX + name: array for name, array in arrays.items()}
