"""The members of a model, from points that were read already in correspondence."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..geometry.measures import enclosed_volume
from ..geometry.similarity import rms_radius
from ..io.cohorts.structures import file_hashes
from ..io.exchange.points import PointSet
from ..options import Options
from ..preprocess.units import unit_problems
from ..shapes import Cells, Subject
from ..shapes.member import Member
from .handedness import rarer_side
from .numbering import check_numbering


def gather_members(
    subjects: Sequence[Subject], found: Sequence[PointSet], options: Options, outline: str | None
) -> tuple[list[Member], Cells]:
    """A member for each subject with its points as `found`, in LPS mm, and the cells they share.

    Units, side and numbering are checked. Triangles are wound to face outwards. An `outline`,
    "open" or "closed", joins the points in order instead.
    """
    if len(subjects) < 2:
        file = subjects[0].files[0]
        cause, remedy = "It is the only subject, and a model needs at least two.", "Give more."
        if file.suffix.lower() in (".csv", ".tsv"):
            remedy = "If it holds the points of several, name them in a column headed subject."
        raise InputError(file, cause, remedy)

    sizes = np.array([rms_radius(each.points) for each in found])
    if options.alignment == "rigid" and (
        odd := unit_problems([each.name for each in subjects], sizes)
    ):
        raise InputError.of(odd)

    mirrored = [
        options.mirror == "auto" and flip for flip in rarer_side([each.points for each in found])
    ]
    points, cells, *_ = found[mirrored.index(False)]
    if outline:
        cells = Cells.chain(len(points), outline == "closed")
    elif len(cells.triangles) and enclosed_volume(points, cells.triangles) < 0:
        cells = cells.mirrored()

    # Many subjects may share one file, which is then hashed once.
    hashes = {key: file_hashes(each) for key, each in {s.files: s for s in subjects}.items()}
    members = [
        Member(subject.name, each.points, flip, hashes[subject.files], subject.covariates)
        for subject, each, flip in zip(subjects, found, mirrored, strict=True)
    ]
    return check_numbering(members, cells), cells
