"""One subject as all the export formats need it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...shapes import Array
from ..tables.writer import write_table


@dataclass(frozen=True, eq=False)
class ExportedSubject:
    """One subject in correspondence, in LPS mm.

    Attributes:
        name: safe as a file name.
        local: (N, 3) on the subject as it was given.
        rigid: (4, 4) rotates, translates and perhaps reflects `local`, as columns (x, y, z, 1).
        scale: the factor that is applied after `rigid` to give `world`.
        mirrored: whether `rigid` reflects.
        covariates: its cells, under the same columns for every subject.
    """

    name: str
    local: Array
    rigid: Array
    scale: float
    mirrored: bool
    covariates: Mapping[str, str]

    @property
    def world(self) -> Array:
        """(N, 3) in the model's frame."""
        return (self.local @ self.rigid[:3, :3].T + self.rigid[:3, 3]) * self.scale

    @property
    def same_side(self) -> Array:
        """(N, 3) at its own size, and reflected if need be, for tools that align by themselves."""
        return self.local * [-1 if self.mirrored else 1, 1, 1]


def write_covariates(path: Path, subjects: Sequence[ExportedSubject]) -> None:
    # SlicerMorph refuses the whole table for one empty cell.
    rows = ([e.name, *(cell or "NA" for cell in e.covariates.values())] for e in subjects)
    write_table(path, ["subject", *subjects[0].covariates], rows)
