"""A mesh of each structure by itself, which is closed even where it touches its neighbours."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ...io.meshes.writer import write_mesh
from ...io.names import unique_names
from ...model import Member
from ...shapes import Array, Cells


class StructureMeshes:
    """Writes into a result's `draft` the shapes that these `cells` join.

    It writes nothing unless they are of several structures.
    """

    def __init__(self, draft: Path, cells: Cells) -> None:
        self._draft = draft
        names = [re.sub(r"^label (?=\d+$)", "", name) for name in cells.names]
        names = unique_names(names, [draft] * len(names)) if len(names) > 1 else []
        parts = cells.by_structure(len(cells.structures)).values()
        self._parts = dict(zip(names, parts, strict=bool(names)))

    def write(self, member: Member, arrays: Mapping[str, Array] | None = None) -> None:
        """structures/<structure>/<subject>.vtk, facing outward, with any (N,) `arrays`."""
        for name, (numbers, cells) in self._parts.items():
            own = {key: values[numbers] for key, values in (arrays or {}).items()}
            file = self._draft / "structures" / name / f"{member.name}.vtk"
            write_mesh(file, member.points[numbers], cells.wound(member.mirrored), own)

    def write_mean(self, mean: Array) -> None:
        """mean/<structure>.vtk. Among the subjects, it would be taken for one of them."""
        for name, (numbers, cells) in self._parts.items():
            write_mesh(self._draft / "mean" / f"{name}.vtk", mean[numbers], cells)


def present_structure_files(folder: Path, subjects: Iterable[str]) -> list[str]:
    """The files in `folder` that could be meshes of these subjects' structures, or of the mean's.

    Before a build, the structures' names are not known.
    """
    wanted = {f"{subject}.vtk" for subject in subjects}
    found = [each for each in folder.glob("structures/*/*.vtk") if each.name in wanted]
    return [each.relative_to(folder).as_posix() for each in (*found, *folder.glob("mean/*.vtk"))]
