"""Finding the files of corresponding points among the inputs, and the subject of each."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...shapes.record import PassedOver
from ..cohorts.covariate_tables import with_covariates
from ..cohorts.discovery import DESCRIBING, Role, model_given_error, role, subject_tables
from ..cohorts.listed import ListedCohort, passed
from ..cohorts.reader import read_cohort
from ..cohorts.subject_names import uniquely_named
from ..files import PathLike, as_paths, folder_contents
from ..formats import stem
from ..names import listing
from ..storage.result_list import derived_files, holds_model
from .domains import with_joined_domains
from .shapeworks import is_project, read_project

# These tools write several files for each subject. The first kind that a folder holds is taken.
_KINDS = (
    *("_local.particles", ".lpts", "_world.particles", ".wpts", ".particles"),
    *("spharm.vtk", "spharm_ellalign.vtk", "spharm_procalign.vtk"),
)
_PARTICLES = re.compile(r"_(local|world)\.particles$|\.[lw]pts$|_d\d+\.particles$", re.I)
_TOOL_SUFFIX = re.compile(r"_(local|world)$|(_pp)?(_surf)?_?SPHARM(_ellalign|_procalign)?$")


def find_sources(
    inputs: PathLike | Iterable[PathLike], *, models: bool = True
) -> tuple[ListedCohort, list[str]]:
    """The subjects with their covariates, and sentences on how they were put together.

    With `models`, the result folder of a model is read as its points. Otherwise it is refused.
    """
    passed_over: list[PassedOver] = []
    roles = {
        file: its
        for path in as_paths(inputs)
        for file, its in _chosen(path, models, passed_over).items()
    }
    for path in (path for path in roles if path.suffix.lower() == ".ssm"):
        raise model_given_error(path)
    projects = list(filter(is_project, roles))
    tables = {e: its for e, its in roles.items() if its in DESCRIBING and e not in projects}
    others = [path for path in roles if path not in tables and path not in projects]
    subjects, notes = [], []
    for path in projects:
        listed, excluded = read_project(path)
        subjects += listed
        if excluded:
            notes.append(f"Left out, as {path.name} excludes them: {listing(excluded)}.")
    if others or not projects:
        cohort = read_cohort(others or tables, labels=())
        subjects += cohort
        passed_over += cohort.passed_over
    if not subjects:
        raise InputError(listing(projects), "It lists no subjects.", "Give another project.")
    are_loose = all(_PARTICLES.search(e.files[0].name) and not e.described_by for e in subjects)
    subjects = [replace(e, name=_TOOL_SUFFIX.sub("", e.name) or e.name) for e in subjects]
    if are_loose:
        subjects, joined = with_joined_domains(subjects)
        notes += joined
    subjects, unjoined = with_covariates(uniquely_named(subjects), tables)
    return ListedCohort(subjects, passed_over + unjoined), notes


def _chosen(path: Path, models: bool, passed_over: list[PassedOver]) -> dict[Path, Role]:
    """The one kind of file to take from a tool's folder, and its table; any other path as it is."""
    if not path.is_dir():
        return {path: role(path)}
    written = derived_files(path)
    entries = [each for each in folder_contents(path)[0] if each.name not in written]
    if len(projects := list(filter(is_project, entries))) > 1:
        projects = [each for each in projects if each.suffix.lower() == ".swproj"] or projects
    if len(projects) > 1:
        cause = f"It holds several projects: {listing([each.name for each in projects])}."
        raise InputError(path, cause, "Give the one to use as the input.")
    kinds = ([each for each in entries if each.name.lower().endswith(kind)] for kind in _KINDS)
    if files := projects or next(filter(None, kinds), []):
        owners = {_owner(each) for each in files}
        spare = (e for e in entries if e.name.lower().endswith(_KINDS) and _owner(e) not in owners)
        reason = f"Only files of the same kind as {files[0].name} are read."
        passed_over += passed((each.name for each in spare if not projects), reason)
        tables = {e: role(e) for e in entries if stem(e).lower() in ("subjects", "participants")}
        return dict.fromkeys(files, Role.OTHER) | subject_tables(path, tables)
    # A result folder of `build` or `fit` stands for its points.
    if any(path.glob("points/*.particles")) and (models or not holds_model(path)):
        return _chosen(path / "points", models, passed_over)
    return {path: Role.OTHER}


def _owner(path: Path) -> str:
    return _TOOL_SUFFIX.sub("", path.stem)
