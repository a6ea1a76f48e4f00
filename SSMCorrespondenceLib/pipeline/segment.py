"""New scans segmented by a model that was built with scans."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from os import PathLike

from numpy.typing import ArrayLike

from ..analyse.choices import check_choice
from ..analyse.segmentation.search import Search
from ..analyse.segmentation.segmentation import Segmentation
from ..analyse.segmentation.start import parse_start
from ..analyse.segmentation.subjects import find_scan_problems, search_subject
from ..errors import InputError
from ..io.cohorts.further_files import with_landmark_files
from ..io.cohorts.listed import ListedCohort
from ..io.cohorts.scans import read_scans
from ..model import Member, ShapeModel
from ..model.appearance import appearance_of
from ..runtime.workers import Workers, running

_SIDES = {"auto": (False, True), "never": (False,), "always": (True,)}


def scans_for(
    model: ShapeModel, scans: str | PathLike[str] | Iterable[str | PathLike[str]]
) -> ListedCohort:
    """A subject for each scan, which is a picture or a volume as the model's own were."""
    return read_scans(scans, model.record.get("appearance", {}).get("dimensions", 3))


def segment(
    model: ShapeModel,
    scans: str | PathLike[str] | Iterable[str | PathLike[str]] | ListedCohort,
    workers: Workers | None = None,
    *,
    start: ArrayLike | None = None,
    region: ArrayLike | None = None,
    starts: str | PathLike[str] | None = None,
    mirror: str = "auto",
    modes: str = "pca",
    mrf: bool = True,
    jobs: int | None = None,
) -> tuple[Segmentation, ...]:
    """Find the model's structure in each scan. All unusable scans are named in one `InputError`.

    Args:
        scans: files, wildcards, or folders of them or of subjects' folders.
        workers, jobs: how the job is run, or only on how many processes.
        start: a point in the structure, in LPS mm. The scan's centre, unless one of `start`,
            `region` and `starts` is given.
        region: two opposite corners of a box around the structure, in LPS mm.
        starts: a folder of landmark files named after the scans, each with its own start.
        mirror: "always" looks for the other side of the body, "never" for the model's own side,
            and "auto" for both.
        modes: "pca" or "ica".
        mrf: let the points depart smoothly from the model's shapes, by a Markov random field.
    """
    if model.region:
        remedy = "Segment with the model of the whole shapes, and `fit` those labels to this one."
        raise InputError("The model", "It is of a region, which has no inside to label.", remedy)
    appearance_of(model)
    check_choice("mirror", mirror, _SIDES)
    check_choice("modes", modes, ("pca", "ica"))
    if sum(each is not None for each in (start, region, starts)) > 1:
        raise InputError("start", "It is given in more than one way.", "Give only one.")
    where = parse_start(start, region)
    listed = scans if isinstance(scans, ListedCohort) else scans_for(model, scans)
    subjects = with_landmark_files(listed, starts) if starts else list(listed)
    # A scan shows the structures as they lie, so the search needs the modes of their poses too.
    search = Search.of(model.whole, modes, mrf)
    with running(workers, jobs) as workers:
        if len(subjects) > 1:
            check = partial(find_scan_problems, model=model, where=where)
            if problems := [p for each in workers.map("Reading", check, subjects) for p in each]:
                raise InputError.of(problems)
        work = partial(search_subject, search=search, where=where, sides=_SIDES[mirror])
        results = workers.map("Searching", work, subjects)
    return tuple(
        Segmentation(
            model,
            subject.files[0],
            Member(subject.name, found.points, found.mirrored, warnings=found.reasons),
            found.confidence,
            size,
            to_physical,
        )
        for subject, (found, size, to_physical) in zip(subjects, results, strict=True)
    )
