"""New scans segmented by a model that was built with scans."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from ..analyse.segmentation.search import Found, Search
from ..analyse.segmentation.segmentation import Segmentation
from ..analyse.segmentation.start import Start
from ..errors import InputError
from ..io.cohorts.reader import read_cohort
from ..io.volumes import Volume
from ..io.volumes.scans import dimensions, read_scan, scan_files
from ..model import Member, ShapeModel
from ..model.appearance import appearance_of
from ..runtime.workers import Workers, running
from ..shapes import Array, Subject

_SIDES = {"auto": (False, True), "never": (False,), "always": (True,)}
_MODES = ("pca", "ica")


def segment(
    model: ShapeModel,
    scans: str | PathLike[str] | Iterable[str | PathLike[str]],
    workers: Workers | None = None,
    *,
    start: ArrayLike | None = None,
    region: ArrayLike | None = None,
    starts: str | PathLike[str] | None = None,
    mirror: str = "auto",
    modes: str = "pca",
    mrf: bool = True,
) -> tuple[Segmentation, ...]:
    """Find the model's structure in each scan. All unusable scans are named in one `InputError`.

    Args:
        scans: files, or folders of them.
        workers: how the job is run.
        start: a point in the structure, in LPS mm. The scan's centre, unless one of `start`,
            `region` and `starts` is given.
        region: two opposite corners of a box around the structure, in LPS mm.
        starts: a folder of landmark files named after the scans, each with its own start.
        mirror: "always" looks for the other side of the body, "never" for the model's own side,
            and "auto" for both.
        modes: "pca" or "ica".
        mrf: let points leave the model's shapes, as far as their neighbours follow.
    """
    appearance_of(model)
    for name, value, known in [("mirror", mirror, tuple(_SIDES)), ("modes", modes, _MODES)]:
        if value not in known:
            remedy = f"Use one of: {', '.join(known)}."
            raise InputError(name, f"{value!r} is not a known choice.", remedy)
    if sum(each is not None for each in (start, region, starts)) > 1:
        raise InputError("start", "It is given in more than one way.", "Give only one.")
    where = _corners("start", start, 1) if region is None else _corners("region", region, 2)
    subjects = read_cohort(scan_files(scans), landmarks=starts)
    search = Search.of(model, modes, mrf)
    with running(workers) as workers:
        if len(subjects) > 1:
            errors = workers.map("Reading", partial(_check, search=search, where=where), subjects)
            if problems := [problem for each in errors if each for problem in each.problems]:
                raise InputError.of(problems)
        work = partial(_search, search=search, where=where, sides=_SIDES[mirror])
        results = workers.map("Searching", work, subjects)
    return tuple(
        Segmentation(
            model,
            subject.files[0],
            Member(subject.name, found.points, found.mirrored, warnings=found.reasons),
            found.confidence,
            *grid,
        )
        for subject, (found, grid) in zip(subjects, results, strict=True)
    )


def _corners(name: str, values: ArrayLike | None, count: int) -> Array | None:
    """(count, 2) or (count, 3) coordinates."""
    if values is None:
        return None
    numbers = np.asarray(values, float)
    if numbers.size not in (2 * count, 3 * count) or not np.isfinite(numbers).all():
        remedy = f"Give {3 * count} in LPS mm, or {2 * count} for a 2D image."
        raise InputError(name, f"{numbers.ravel().tolist()} are not its coordinates.", remedy)
    return numbers.reshape(count, -1)


def _open(subject: Subject, search: Search, where: Array | None) -> tuple[Volume, Start]:
    scan, needed = read_scan(subject.files[0]), search.model.record["appearance"]["dimensions"]
    if dimensions(scan) != needed:
        cause = f"It is a {dimensions(scan)}D image, but the model learnt from {needed}D ones."
        raise InputError(subject.name, cause, "Give a scan like the model's own.")
    if subject.landmarks is not None:
        where = subject.landmarks.mean(0, keepdims=True)
    return scan, Start.of(search.model, scan, where, subject.name)


def _check(subject: Subject, search: Search, where: Array | None) -> InputError | None:
    try:
        _open(subject, search, where)
    except InputError as error:
        return error
    return None


def _search(
    subject: Subject, search: Search, where: Array | None, sides: tuple[bool, ...]
) -> tuple[Found, tuple[tuple[int, ...], Array]]:
    scan, start = _open(subject, search, where)
    return search(scan, start, sides), (scan.voxels.shape, scan.to_physical)
