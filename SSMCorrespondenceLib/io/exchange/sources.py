"""Finding the files of corresponding points among the inputs, and the subject of each."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...shapes import Subject
from ..cohorts.discovery import Role, model_given_error, role
from ..cohorts.reader import read_cohort
from ..cohorts.subject_tables import join_covariates
from ..files import PathLike, as_paths, visible_entries
from ..names import listing, unique_names
from ..storage.result_list import derived_files, holds_model
from ..tables.reader import read_table
from .shapeworks import read_project

PARTICLES = (".particles", ".lpts", ".wpts")
# These tools write several files for each subject. The first kind that a folder holds is taken.
_KINDS = (
    *(".swproj", "_local.particles", ".lpts", "_world.particles", ".wpts", ".particles"),
    *("spharm.vtk", "spharm_ellalign.vtk", "spharm_procalign.vtk"),
)
_TOOL_SUFFIX = re.compile(r"_(local|world)$|(_pp)?(_surf)?_?SPHARM(_ellalign|_procalign)?$")


def find_sources(
    inputs: PathLike | Iterable[PathLike], *, models: bool = True
) -> tuple[list[Subject], list[str]]:
    """The subjects with their covariates, and sentences on any that a project leaves out.

    With `models`, the result folder of a model is read as its points. Otherwise it is refused.
    """
    paths = [file for path in as_paths(inputs) for file in _chosen(path, models)]
    for path in (path for path in paths if path.suffix.lower() == ".ssm"):
        raise model_given_error(path)
    for path in (path for path in paths if path.suffix.lower() == ".xlsx"):
        remedy = "Save a ShapeWorks project as .swproj, and any other table as CSV."
        raise InputError(path, "Excel workbooks are not read.", remedy)
    projects = [path for path in paths if path.suffix.lower() == ".swproj"]
    tables = [path for path in paths if role(path) is Role.COVARIATE_TABLE]
    others = [path for path in paths if path not in {*projects, *tables}]
    subjects, notes = [], []
    for path in projects:
        listed, excluded = read_project(path)
        subjects += listed
        if excluded:
            notes.append(f"Left out, as {path.name} excludes them: {listing(excluded)}.")
    if others or not projects:
        subjects += read_cohort(others or tables)
    if not subjects:
        raise InputError(listing(projects), "It lists no subjects.", "Give another project.")
    plain = [_TOOL_SUFFIX.sub("", each.name) or each.name for each in subjects]
    names = unique_names(plain, [each.files[0] for each in subjects])
    subjects = [replace(each, name=name) for each, name in zip(subjects, names, strict=True)]
    for path in tables:
        subjects = join_covariates(subjects, read_table(path))
    return subjects, notes


def _chosen(path: Path, models: bool) -> list[Path]:
    """The one kind of file to take from a tool's folder; any other path as it is."""
    if not path.is_dir():
        return [path]
    entries = visible_entries(path)
    written = derived_files(path)
    entries = [each for each in entries if each.name not in written]
    for kind in _KINDS:
        if files := [each for each in entries if each.name.lower().endswith(kind)]:
            if kind == ".swproj" and len(files) > 1:
                cause = f"It holds several projects: {listing([each.name for each in files])}."
                raise InputError(path, cause, "Give the one to use as the input.")
            return files + [each for each in entries if each.name.lower() == "subjects.csv"]
    if holds_model(path) and not models:
        return [path]
    # A result folder of `build` or `fit` stands for its points.
    return _chosen(path / "points", models) if any(path.glob("points/*.particles")) else [path]
