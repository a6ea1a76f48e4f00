"""Aligned meshes, and the tables that SlicerSALT's analysis modules open them by."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...shapes import Cells
from ..meshes.writer import write_mesh
from ..names import safe_name
from ..tables.variables import Variable
from ..tables.writer import write_table
from .exported import ExportedSubject

_HEADER = ("VTK Files", "Group")


def write_slicersalt(
    folder: Path,
    home: Path,
    subjects: Sequence[ExportedSubject],
    cells: Cells,
    variables: Sequence[Variable],
) -> list[str]:
    """Write into `folder` tables that name the meshes as they will be in `home`.

    SlicerSALT's modules need absolute paths, and groups coded as numbers. Returns sentences that
    explain the codes.
    """
    names = [f"meshes/{each.name}.vtk" for each in subjects]
    for name, each in zip(names, subjects, strict=True):
        write_mesh(folder / name, each.world, cells)
    write_mesh(folder / "template.vtk", np.mean([each.world for each in subjects], axis=0), cells)
    files = [(home.resolve() / name).as_posix() for name in names]
    write_table(folder / "population.csv", _HEADER, ([file, 0] for file in files))
    sentences, header = [], ["file"]
    for variable in variables:
        header += [f"{variable.name}_{group}" for group in variable.groups[1:]] or [variable.name]
        if variable.groups and np.bincount(variable.values).min() < 2:
            cause = "Shape Variation Analyzer needs two subjects in each group"
            sentences.append(f"There is no table of groups for {variable.name}: {cause}.")
        elif variable.groups:
            table = f"{safe_name(f'groups_{variable.name}')}.csv"
            write_table(folder / table, _HEADER, zip(files, variable.values, strict=True))
            codes = ", ".join(f"{code} is {group}" for code, group in enumerate(variable.groups))
            sentences.append(f"In {table}, {codes}.")
    if variables:
        numbers = np.hstack([variable.columns for variable in variables]).tolist()
        rows = ([file, *row] for file, row in zip(files, numbers, strict=True))
        # MFSDA splits the header at commas, and then passes the names on between spaces.
        write_table(folder / "covariates.csv", [re.sub(r"[\s,\"]+", "_", e) for e in header], rows)
    return sentences
