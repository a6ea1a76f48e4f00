"""What a model keeps of its common extent, so that new subjects can be trimmed to it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...geometry.similarity import Similarity
from ...shapes import Array
from ...shapes.record import BuildRecord
from .cuts import Cut
from .overlap import Part


@dataclass(frozen=True, eq=False)
class Limits:
    """The mean of a structure's shared part as a `template`, and the `levels` at which it ends."""

    template: Part
    levels: tuple[Cut, ...]

    def carried(self, pose: Similarity) -> list[Cut]:
        """The levels on a subject, given the `pose` that lays it on the template."""
        return [each.moved(pose.inverse()) for each in self.levels]

    def arrays(self) -> dict[str, Array]:
        part = self.template
        arrays = {
            "samples": np.column_stack([part.points, part.directions, part.at_cut]),
            "size": np.array([part.area, part.thickness]),
            "normals": np.array([each.normal for each in self.levels]),
            "widths": np.array([each.width for each in self.levels]),
        }
        return arrays | {f"rim{number}": each.rim for number, each in enumerate(self.levels)}

    @classmethod
    def load(cls, arrays: Mapping[str, Array], prefix: str) -> Limits:
        samples, size, normals, widths = (
            arrays[prefix + name] for name in ("samples", "size", "normals", "widths")
        )
        levels = (
            Cut(arrays[f"{prefix}rim{number}"], normal, float(width), 0.0)
            for number, (normal, width) in enumerate(zip(normals, widths, strict=True))
        )
        template = Part(samples[:, :3], samples[:, 3:6], samples[:, 6] > 0, *size.tolist())
        return cls(template, tuple(levels))


@dataclass(frozen=True, eq=False)
class Extent:
    """The `limits` of each structure, or None for one that is not trimmed."""

    limits: tuple[Limits | None, ...] = ()

    def __bool__(self) -> bool:
        return any(self.limits)

    def record(self) -> BuildRecord:
        ends = [len(each.levels) if each else 0 for each in self.limits]
        return {"trimmed_ends": ends} if self else {}

    def attachments(self) -> dict[str, Array]:
        return {
            f"extent/{number}/{name}": array
            for number, each in enumerate(self.limits)
            for name, array in (each.arrays() if each else {}).items()
        }

    @classmethod
    def load(cls, record: BuildRecord, attachments: Mapping[str, Array]) -> Extent:
        return cls(
            tuple(
                Limits.load(attachments, f"extent/{number}/") if ends else None
                for number, ends in enumerate(record.get("trimmed_ends", ()))
            )
        )
