"""Everything that is measured on a model's subjects, and along its modes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...io.files import PathLike, as_paths
from ...io.names import listing
from ...io.tables.memory import TableLike
from ...io.tables.reader import Table
from ...model import Member, ShapeModel
from ...runtime.workers import Workers, running
from ...shapes import Array
from ..joints.poses import relative_poses
from ..joints.variance import is_joint
from ..quality.verdicts import judge, shared_warnings
from ..statistics.covariates import covariate_table
from ..transfer.carrying import with_fitted
from . import tuning
from .constructions import Construction
from .formulas import Definitions, heading, read_definitions
from .marks import Marks
from .measurements import Measurements, measured_columns
from .sizes import Sizes, mesh_sizes, subject_sizes


@dataclass(frozen=True, eq=False)
class Measured:
    """The measures of S `subjects`: the model's members, and then those that were fitted to it.

    Attributes:
        measures: (S,) sizes, the user's measurements and a joint's poses, by heading.
        along_modes: the sizes and measurements on the mean, and then at each mode's -2 and +2 SD.
        scores: (S, M) in standard deviations.
        covariates: a row for each subject.
        estimated: (S,) whether its volume and area are the model's mesh's, and not its input's.
        measurements: the user's, which can be built on any shape of the model.
        constructions: those measurements by name, on each subject.
        labels, landmarks: K labels, and (S, K, 3) positions in each subject's own LPS mm.
        notes, warnings: sentences on what was taken, and on what the user should look at.
        files: those that were read.
    """

    model: ShapeModel
    subjects: tuple[Member, ...]
    measures: Mapping[str, Array]
    along_modes: Mapping[str, Array]
    scores: Array
    covariates: Table
    estimated: Array
    measurements: Measurements
    constructions: tuple[Mapping[str, Construction], ...]
    labels: tuple[str, ...]
    landmarks: Array
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    files: tuple[Path, ...]

    @property
    def table(self) -> dict[str, list[object]]:
        """The columns of measures.csv, as `pandas.DataFrame` and any `table=` take them."""
        members = len(self.model.members)
        columns: dict[str, list[object]] = {"subject": [each.name for each in self.subjects]}
        if len(self.subjects) > members:
            columns["fitted"] = [at >= members for at in range(len(self.subjects))]
        columns |= {name: values.tolist() for name, values in self.measures.items()}
        if self.estimated.any():
            columns["size_estimated"] = self.estimated.tolist()
        scores = {"sd": self.scores, "mm": self.scores * np.sqrt(self.model.variances)}
        last = {
            f"mode_{mode}_{unit}": values.tolist()
            for unit, each in scores.items()
            for mode, values in enumerate(each.T, 1)
        }
        taken = {name.casefold() for name in (*columns, *last)}
        for name in (e for e in self.covariates.columns if e.casefold() != "subject"):
            own = f"{name}_covariate" if name.casefold() in taken else name
            columns[own] = [cell or None for cell in self.covariates.column(name)]
        return columns | last


def measure(
    model: ShapeModel,
    marks: PathLike | Iterable[PathLike] = (),
    define: Definitions = (),
    *,
    source: str | None = None,
    fitted: PathLike | Iterable[Member | PathLike] = (),
    table: TableLike | None = None,
    shapes: PathLike | Iterable[PathLike] = (),
    workers: Workers | None = None,
    jobs: int | None = None,
) -> Measured:
    """Each subject's sizes and scores, and any lengths, angles, spheres and axes that you define.

    Args:
        marks: files of landmarks, lines, angles or regions, as `carry` and `remodel` take them.
        define: formulas such as "head = sphere(H1..H6)", or text files of them.
        source: the subject that the marks were made on, or "mean".
        fitted: members, or result folders of `fit`, to measure too.
        table: covariates to add to the saved ones.
        shapes: files or folders that hold the subjects' own meshes or labels, if they have moved.
    """
    if not model.members:
        raise InputError("The model", "It holds no cohort.", "Use a model that was built from one.")
    subjects, (defined, files) = with_fitted(model, fitted), read_definitions(define)
    covariates, absent, remarks = covariate_table(model, table, subjects)
    paths, places = as_paths(marks), as_paths(shapes)
    # Starting workers takes longer than measuring does, unless inputs are read.
    jobs = 1 if jobs is None and not (paths or workers) else jobs
    with running(workers, jobs) as workers:
        found = Marks(model, subjects, source, places, workers)
        found.read(paths)
        formulas = {heading(name): each for name, each in found.drawn.items()} | defined
        if paths and not formulas:
            remedy = "Say what to measure with --define, such as 'width = length(A, B)'."
            raise InputError(listing(paths), "It holds no line or angle.", remedy)
        measurements = Measurements.of(formulas, found)
        sizes = subject_sizes(model, subjects, shapes=places, workers=workers)
    pairs = zip(found.points, subjects, strict=True)
    built = tuple(measurements.on(points, each.mirrored) for points, each in pairs)
    poses = relative_poses(model, subjects).columns if is_joint(model) else {}
    warnings = [*remarks, *sizes.notes, *found.warnings, *_doubts(model, subjects)]
    warnings += [f"The table has no row for {listing(absent)}."] * bool(absent)
    return Measured(
        model,
        subjects,
        sizes.columns | measured_columns(built, sizes.columns | poses) | poses,
        _along_modes(model, sizes, measurements),
        model.coefficients([model.align(each) for each in subjects]),
        covariates,
        sizes.estimated,
        measurements,
        built,
        tuple(found.labels),
        found.points[:, : len(found.labels)],
        tuple(found.notes),
        tuple(dict.fromkeys(warnings)),
        (*files, *found.files, *sizes.files, covariates.path),
    )


def mode_coefficients(model: ShapeModel) -> Array:
    """(1 + 2M, M) the mean, and then each mode in turn at -2 and +2 standard deviations."""
    reach = [[-tuning.MODE_REACH], [tuning.MODE_REACH]]
    return np.vstack([np.zeros(model.rank), np.kron(np.eye(model.rank), reach)])


def _along_modes(model: ShapeModel, sizes: Sizes, measurements: Measurements) -> dict[str, Array]:
    coefficients, members = mode_coefficients(model), model.counted
    columns = mesh_sizes(model, map(model.instance, coefficients))
    # The mesh is a little smaller than the inputs, so its sizes are scaled to agree with theirs.
    meshes = mesh_sizes(model, (model.members[at].points for at in members))
    for name in (name for name in columns if name.endswith(("_mm2", "_mm3"))):
        columns[name] *= np.median(sizes.columns[name][members] / meshes[name])
    return columns | measured_columns(list(map(measurements.at, coefficients)))


def _doubts(model: ShapeModel, subjects: Sequence[Member]) -> list[str]:
    """A wrong pose or a cut makes measures wrong, so the subjects in doubt are named again."""
    flagged = {each.name for each in judge(model) if each.flagged}
    names = [each.name for each in model.members if each.name in flagged]
    names += [each.name for each in subjects[len(model.members) :] if each.warnings]
    advice = "Read why in subjects.csv of the model or the fit before you use their measures."
    named = [f"These subjects need a look: {listing(names)}. {advice}"] * bool(names)
    return [*shared_warnings(model), *named]
