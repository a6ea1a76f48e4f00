"""Who is in a study, and where each one's data is."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .arrays import Array
from .structures import Structure


@dataclass(frozen=True, eq=False)
class Subject:
    """One member of a cohort. Its files are opened only when it is worked on.

    `name` is unique in the cohort and safe as a file name. The shape is in `structures` if it is
    already in memory, and otherwise in `files`. `side` is "L", "R" or None, `landmarks` is (K, 3)
    in LPS mm, `image` is the subject's scan, and `covariates` are its table's other cells as text.
    `landmark_labels` has one for each landmark, or none. `described_by` are the tables and landmark
    files that all this was read from. `structure_names` has one for each of several structures, or
    none. `pose_like` overrules the search for its pose: it names another subject, and gives the
    (3, 3) rotation, with any reflection, by which `points @ rotation` lie as that one does.

    `alias` is another name by which a table may know it. `files` may be folders, in which the
    labels that are asked for choose the files.
    """

    name: str
    files: tuple[Path, ...] = ()
    structures: tuple[Structure, ...] = ()
    side: str | None = None
    landmarks: Array | None = None
    image: Path | None = None
    covariates: Mapping[str, str] = field(default_factory=dict)
    landmark_labels: tuple[str, ...] = ()
    described_by: tuple[Path, ...] = ()
    structure_names: tuple[str, ...] = ()
    pose_like: tuple[str, Array] | None = None
    alias: str = ""

    def __post_init__(self) -> None:
        # Only a `Path` is known for one, and made absolute, when a subject is sent to a cluster.
        object.__setattr__(self, "files", tuple(map(Path, self.files)))
        object.__setattr__(self, "image", self.image and Path(self.image))


Cohort = tuple[Subject, ...]
