"""One subject's scan: read, checked against the model, and searched."""

from __future__ import annotations

from ...errors import InputError, Problem
from ...io.volumes import Volume
from ...io.volumes.scans import dimensions, read_scan
from ...model import ShapeModel
from ...shapes import Array, Subject
from .search import Search, SearchResult
from .start import Start


def find_scan_problems(
    subject: Subject, model: ShapeModel, where: Array | None
) -> tuple[Problem, ...]:
    """Whatever would stop `search_subject`, found without searching."""
    try:
        _open(subject, model, where)
    except InputError as error:
        return error.problems
    return ()


def search_subject(
    subject: Subject, search: Search, where: Array | None, sides: tuple[bool, ...]
) -> tuple[SearchResult, tuple[int, ...], Array]:
    """The result, the size of the scan in voxels, and its (4, 4) matrix from voxels to LPS mm.

    The search starts among the subject's landmarks, or else at `where`; see `parse_start`.
    """
    scan, start = _open(subject, search.model, where)
    found = search(scan, start, sides)
    return (
        found._replace(reasons=found.reasons + scan.warnings),
        scan.voxels.shape,
        scan.to_physical,
    )


def _open(subject: Subject, model: ShapeModel, where: Array | None) -> tuple[Volume, Start]:
    scan = read_scan(subject.files[0], model.picture_spacing)
    needed = model.record["appearance"]["dimensions"]
    if dimensions(scan) != needed:
        cause = f"It is a {dimensions(scan)}D image, but the model learnt from {needed}D ones."
        raise InputError(subject.name, cause, "Give a scan like the model's own.")
    if subject.landmarks is not None:
        where = subject.landmarks.mean(0, keepdims=True)
    return scan, Start.of(model, scan, where, subject.name)
