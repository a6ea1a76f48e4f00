"""Exports a cohort for the child process: each node is written to a file, listed in a table."""

import csv
import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from slicer.i18n import tr as _
from vtkmodules.util.numpy_support import vtk_to_numpy

from SSMCorrespondenceLib import Contour, InputError
from SSMCorrespondenceLib.frontend import (
    Landmarks,
    cohort_files,
    inputs_among,
    keys_of,
    outgoing_files,
    safe_name,
    unchanged_files,
    write_markups,
)
from SSMCorrespondenceLib.viewing import Array, ras_to_lps

from .hints import Node
from .inputs import Entry, Inputs, isPath
from .job import CommandFailed, Job, Steps
from .scene import sources
from .scene.files import exportNode
from .scene.results import Results
from .scene.segmentchoice import checkVisibleSegments, chosenSegments


class CohortExport:
    """The subjects of one job, and the `labels` that it will model.

    Attributes:
        entries: the subjects that were included when it was created.
        scans, segments: their scans' nodes, and the IDs of their segments to export, by name.
    """

    def __init__(self, inputs: Inputs, labels: Sequence[str] = ()) -> None:
        inputs = replace(inputs, labels=labels)
        self.inputs, self.entries = inputs, inputs.included()
        nodes = {each.name: each.input.node for each in self.entries if each.input}
        if not labels:
            # A corrected file shows whichever labels it had, and is joined as the other files are.
            own = {e.name: e.key for e in self.entries if nodes.get(e.name) is e.key}
            checkVisibleSegments(own)
        self.segments = {name: chosenSegments(node, labels) for name, node in nodes.items()}
        self._pointLists = inputs.pointLists(self.entries)
        self.scans = inputs.scans(self.entries)
        self._areNamed = all(each.subject.structure_names for each in self.entries)
        self._subjectByFolder: dict[str, str] = {}

    def checkOutputFolder(self, out: Path) -> None:
        """Refuse to overwrite an input that only Slicer reads. The child protects its own."""
        if not self.inputs.arePlainPaths and (outgoing := outgoing_files(out)):
            read = cohort_files(entry.subject for entry in self.inputs.listed())
            for name in sorted(unchanged_files(out, inputs_among(out, outgoing, read))):
                cause = _("It is an input, but belongs to the result that would be replaced.")
                raise InputError(out / name, cause, _("Choose another folder."))

    def export(self, job: Job) -> Steps:
        """Write the nodes, one subject at each step. Returns the arguments that name the cohort."""
        flags = self.inputs.folderFlags
        if self.inputs.arePlainPaths:
            return [*self.inputs.paths, *flags]
        rows = []
        for number, entry in enumerate(self.entries):
            folder = job.folder / "inputs" / str(number)
            folder.mkdir(parents=True)
            self._subjectByFolder[str(folder)] = entry.name
            rows.append(self._row(entry, folder))
            if entry.input or entry.name in self.scans:
                job.stage, job.done, job.total = _("Exporting"), number + 1, len(self.entries)
                yield
        return [_writeRows(rows, job.folder / "inputs" / "subjects.csv"), *flags]

    @contextmanager
    def namingSubjects(self) -> Iterator[None]:
        """Make problems name the subject, and not a temporary file that the user never saw."""
        try:
            yield
        except CommandFailed:
            raise
        except InputError as error:
            raise InputError.of(
                each._replace(
                    subject=self._subjectByFolder.get(str(Path(each.subject).parent), each.subject)
                )
                for each in error.problems
            ) from None

    def _row(self, entry: Entry, folder: Path) -> dict[str, object]:
        subject, given = entry.subject, entry.input
        files = list(subject.files)
        if given and given.node.IsA("vtkMRMLMarkupsCurveNode"):
            files = [_writeContour(_contour(given.node), folder / "curve")]
        elif given:
            files = [exportNode(given.node, folder / "shape", self.segments[entry.name])]
        elif contours := [each for each in subject.structures if isinstance(each, Contour)]:
            # The file that they came from holds other subjects too, so write them separately.
            files = [_writeContour(each, folder / f"curve_{n}") for n, each in enumerate(contours)]
        names = subject.structure_names if self._areNamed else ()
        row: dict[str, object] = {**_fileCells(files, names), "subject": subject.name}
        if subject.side:
            row["side"] = subject.side
        if subject.pose_like:
            numbers = " ".join(f"{each:.6f}" for each in np.ravel(subject.pose_like[1]))
            row["pose_like"] = f"{subject.pose_like[0]}: {numbers}"
        if pointList := self._pointLists.get(subject.name):
            row["landmarks"] = exportNode(pointList, folder / "landmarks")
        elif subject.landmarks is not None:
            row["landmarks"] = path = folder / "landmarks.mrk.json"
            write_markups(path, Landmarks(subject.landmarks, subject.landmark_labels))
        if scan := self.scans.get(subject.name):
            row["image"] = exportNode(scan, folder / "scan")
        elif subject.image:
            row["image"] = subject.image
        others = {name: cell for name, cell in subject.covariates.items() if name.lower() != "side"}
        return row | {name: cell for name, cell in others.items() if name not in row}


def writeSources(results: Results, folder: Path) -> Path:
    """Write a table of the files of the model's subjects. Their nodes are exported."""
    rows = []
    for number, (name, own) in enumerate(sources.shapes(results).items()):
        if not isPath(node := own[0]):
            used = sources.segmentsUsed(results, name, node)
            own = [exportNode(node, folder / f"source_{number}", used)]
        rows.append({**_fileCells(own), "subject": name})
    return _writeRows(rows, folder / "sources.csv")


def exportMark(node: Node, folder: Path) -> Path:
    """Write a node that marks a region. Two may have one name, so each gets a folder of its own."""
    stem = Path(tempfile.mkdtemp(dir=folder), safe_name(node.GetName()))
    if node.IsA("vtkMRMLMarkupsCurveNode"):
        return _writeContour(_contour(node), stem)
    return exportNode(node, stem)


def _fileCells(files: Sequence[Path], names: Sequence[str] = ()) -> dict[str, Path]:
    """The cells that list a subject's files, under the `names` of its structures if it has any."""
    if names:
        return {f"file:{name}": file for name, file in zip(names, files, strict=True)}
    return {f"file{number if number > 1 else ''}": file for number, file in enumerate(files, 1)}


def _writeRows(rows: Sequence[Mapping[str, object]], table: Path) -> Path:
    with table.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, keys_of(rows), quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows(rows)
    return table


def _contour(curve: Node) -> Contour:
    """The curve as it is drawn, which is usually a spline and not its control polygon."""
    closed = bool(curve.GetCurveClosed())
    if curve.GetNumberOfControlPoints() < 2:
        return Contour(np.empty((0, 3)), closed)
    points = ras_to_lps(vtk_to_numpy(curve.GetCurvePointsWorld().GetData()))
    return Contour(points[:-1] if closed and (points[0] == points[-1]).all() else points, closed)


def _writePoints(points: Array, stem: Path) -> Path:
    np.savetxt(path := stem.with_suffix(".csv"), points, "%.17g", ",", header="x,y,z", comments="")
    return path


def _writeContour(contour: Contour, stem: Path) -> Path:
    if contour.closed is None:
        return _writePoints(contour.vertices, stem)
    markup = {
        "type": "ClosedCurve" if contour.closed else "Curve",
        "coordinateSystem": "LPS",
        "controlPoints": [{"position": point} for point in contour.vertices.tolist()],
    }
    path = stem.with_name(stem.name + ".mrk.json")
    path.write_text(json.dumps({"markups": [markup]}))
    return path
