"""What a model remembers of each subject that it was built from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .arrays import Array, freeze


@dataclass(frozen=True, eq=False)
class Member:
    """One subject in correspondence.

    Attributes:
        name: unique in the model, and safe as a file name.
        points: (N, 3) on the original, unmirrored subject, in its own LPS mm.
        mirrored: whether it is reflected to enter the model.
        files: the SHA-256 of each input file, by the file's path.
        covariates: the other cells of its table row, as text.
        measures: figures of its fit, where they apply; docs/verdicts.md lists them, and
            `member_measures` names those of each structure.
        notes: what was repaired, as sentences.
        warnings: what the user should look at, as sentences.
    """

    name: str
    points: Array
    mirrored: bool = False
    files: Mapping[str, str] = field(default_factory=dict)
    covariates: Mapping[str, str] = field(default_factory=dict)
    measures: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        freeze(self, points=float)
        object.__setattr__(self, "notes", tuple(self.notes))
        object.__setattr__(self, "warnings", tuple(self.warnings))
