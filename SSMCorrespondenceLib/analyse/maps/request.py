"""What a map is computed from: some members of a model, and their files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...geometry.form import Form
from ...geometry.measures import outward_normals
from ...io.cohorts.further_files import with_scans
from ...io.cohorts.reader import read_cohort
from ...io.cohorts.structures import read_structures
from ...io.names import listing, name_key
from ...model import Member, ShapeModel
from ...options import Options
from ...progress import Progress, silent
from ...runtime.workers import Workers
from ...shapes import Array, Cells, Structure, Subject
from ..transfer.surface_files import find_surface_files
from .alignment import aligned_shapes


@dataclass(frozen=True, eq=False)
class MapRequest:
    """The S members of a `model`, by their `numbers`, whose maps are wanted.

    Attributes:
        keeps_size: whether lengths are the subjects' own, or are scaled to one size.
        inputs: the subjects' files or folders, if those that the model names are not meant.
        images: a folder of scans, likewise.
        argument: what follows the colon in a name such as "array:thickness".
        notes: where a map adds sentences on how it was made.
    """

    model: ShapeModel
    numbers: Array
    keeps_size: bool = True
    inputs: Sequence[Path] = ()
    images: str | PathLike[str] | None = None
    progress: Progress = silent
    argument: str = ""
    notes: list[str] = field(default_factory=list)

    @cached_property
    def members(self) -> list[Member]:
        return [self.model.members[at] for at in self.numbers]

    @cached_property
    def shapes(self) -> Array:
        """(S, N, 3) the members in the model's frame."""
        return aligned_shapes(self.model, self.numbers, self.keeps_size)

    def scale(self, member: Member) -> float:
        """The factor on lengths that were measured where a member was given."""
        radius = self.model.radius
        return 1.0 if self.keeps_size else radius(Member("mean", self.model.mean)) / radius(member)

    def forms(self, stage: str) -> Iterator[Form]:
        """Each member where it was given, facing outwards, with the progress of this `stage`."""
        cells = self.model.cells
        for done, member in enumerate(self.members):
            self.progress(stage, done, len(self.members))
            yield Form(member.points, cells.wound(member.mirrored))
        self.progress(stage, len(self.members), len(self.members))

    def subjects(self) -> list[Subject] | None:
        """Each member's files, or None if they are not where the model says."""
        if not self.inputs:
            found = find_surface_files(self.members, (), (), Workers(1))
            known = [Subject(e.name, own.files) for e, own in zip(self.members, found, strict=True)]
            return known if all(each.files for each in known) else None
        given = {name_key(each.name): each for each in self._given()}
        if missing := [each.name for each in self.members if name_key(each.name) not in given]:
            cause = "No file in --shapes is named after them."
            raise InputError(listing(missing), cause, "Give a file for each subject.")
        return [given[name_key(each.name)] for each in self.members]

    def structures(self, subject: Subject) -> tuple[Structure, ...]:
        """One of the `subjects`, read as it was for the model."""
        options = Options(**self.model.record.get("options", {}))
        return read_structures(subject, options.labels, options.separate, options.spacing)

    def _given(self) -> Sequence[Subject]:
        return read_cohort(self.inputs, labels=self.model.labels) if self.inputs else ()

    def scans(self) -> list[Path]:
        """Each member's scan: from `images`, a table in `inputs`, or the model's own."""
        names = [each.name for each in self.members]
        subjects: Sequence[Subject] = self._given()
        if self.images is not None:
            files = (tuple(map(Path, each.files or [each.name])) for each in self.members)
            subjects = with_scans(list(map(Subject, names, files)), Path(self.images))
        built = self.model.record.get("appearance", {}).get("scans", {})
        known = {name_key(name): Path(file) for name, file in built.items()}
        known |= {name_key(each.name): each.image for each in subjects if each.image}
        if missing := [name for name in names if name_key(name) not in known]:
            remedy = "Give --images, a folder of scans that are named after the subjects."
            raise InputError(listing(missing), "No scan is known.", remedy)
        return [known[name_key(name)] for name in names]


def measuring_normals(mean: Array, cells: Cells) -> Array | None:
    """(N, 3) the one direction in which each point of the mean leaves the shape.

    Sliding along a surface is no change of shape. Landmarks and space curves have no one normal,
    and give None.
    """
    spreads = np.linalg.svd(mean - mean.mean(0), compute_uv=False)
    is_plane_curve = len(cells.lines) and spreads[2] <= 1e-4 * spreads[0]
    return outward_normals(mean, cells) if len(cells.triangles) or is_plane_curve else None


def along(offsets: Array, normals: Array | None) -> Array:
    """(..., N, 1) the (..., N, 3) `offsets` along `measuring_normals`; unchanged without those."""
    return offsets if normals is None else (offsets * normals).sum(-1, keepdims=True)
