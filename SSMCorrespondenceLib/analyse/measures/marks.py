"""The landmarks and regions that formulas name, found on every subject."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...io import formats
from ...io.names import listing, name_key
from ...io.points.markups import Landmarks, read_landmarks, read_markups
from ...model import Member, ShapeModel
from ...model.region import Region
from ...options import Options
from ...runtime.workers import Workers
from ...shapes import Array, Cells, Subject
from ..regions.cutting import is_one_sheet, own_points_region, resampled_region
from ..regions.marking import Mark, mark_region
from ..regions.projection import region_member
from ..transfer.carrying import carry
from ..transfer.sources import MEAN, described
from ..transfer.surface_files import find_surface_files
from . import tuning
from .formulas import Formula

WHOLE = "shape"
"""The name of the region that is the whole shape."""

_REGION_MARKUPS = {"Plane", "ClosedCurve"}
_MEASURING_MARKUPS = {"Line": "length", "Angle": "angle"}


@dataclass(frozen=True, eq=False)
class Marked:
    """The `numbers` of some of the marked points, and a region's `cells` and `name`."""

    numbers: Array
    cells: Cells | None = None
    name: str = ""


@dataclass(eq=False)
class Marks:
    """The user's marks by name, and their P points on each of S `subjects`, as they are asked for.

    Attributes:
        source: the subject that they were made on, or "mean", if that is known.
        shapes: where the subjects' own files are, if they have moved.
        points: (S, P, 3) in each subject's own LPS mm. The landmarks come first.
        labels: of the landmarks.
        drawn: formulas by name for the lines and angles that were drawn in Slicer.
        notes, warnings: sentences on what was taken, and on what the user should look at.
        files: all that were read.
    """

    model: ShapeModel
    subjects: Sequence[Member]
    source: str | None
    shapes: Sequence[Path]
    workers: Workers
    points: Array = field(init=False)
    labels: list[str] = field(default_factory=list)
    drawn: dict[str, Formula] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.points = np.empty((len(self.subjects), 0, 3))
        self._landmarks: defaultdict[str, list[Array]] = defaultdict(list)
        self._regions: dict[str, Mark] = {name_key(e): e for e in self.model.cells.names}
        self._found: dict[object, Marked] = {}

    def read(self, paths: Sequence[Path]) -> None:
        """Take in files of marks, and carry the landmarks among them."""
        self.files += paths
        landmarks = [each for each in paths if not _marks_region(each)]
        for path in (each for each in paths if each not in landmarks):
            if self._regions.setdefault(name_key(formats.stem(path)), path) != path:
                cause = "Another region or a structure has the same name."
                raise InputError(path, cause, "Rename the file.")
        # Only an exact name counts here: Slicer's line L_1 has nothing to do with subject_1.
        owned = [path for path in landmarks if path.is_dir() or self._owner(path)]
        # Several subjects carry the same landmarks. The `source` is then that of the other marks.
        if any(map(Path.is_dir, owned)) or len(set(map(self._owner, owned))) > 1:
            self._carry(owned, None, owned)
            landmarks = [each for each in landmarks if each not in owned]
        if landmarks:
            self._read_one_source(landmarks)

    @property
    def names(self) -> list[str]:
        """All that a formula can name."""
        regions = (
            e if isinstance(e, str) else formats.stem(Path(e)) for e in self._regions.values()
        )
        return [*regions, WHOLE, *dict.fromkeys(self.labels)]

    def find(self, name: str) -> Marked | None:
        """A landmark, a file's landmarks, a run of them such as A..D, or a region."""
        if (numbers := self._numbers(name)) is not None:
            return Marked(numbers)
        first, dots, last = name.partition("..")
        start, end = self._numbers(first.strip()), self._numbers(last.strip())
        if dots and start is not None and end is not None:
            step = 1 if start[0] <= end[0] else -1
            return Marked(np.arange(start[0], end[0] + step, step))
        return self.region([name]) if self._region_mark(name) or name == WHOLE else None

    def region(self, names: Sequence[str], other_side: bool = False) -> Marked:
        """What lies within all the named regions, or on the other side of each."""
        if (key := (tuple(names), other_side)) not in self._found:
            region, cells = self._cut(names, other_side)
            name = "outside " * other_side + " and ".join(names)
            self._found[key] = Marked(self._add(self._on_subjects(region, cells)), cells, name)
        return self._found[key]

    def _numbers(self, name: str) -> Array | None:
        """Of the landmark or the file of landmarks with this name, or else with a like one."""
        alike = (own for key, own in self._landmarks.items() if name_key(key) == name_key(name))
        found = self._landmarks.get(name) or [numbers for own in alike for numbers in own]
        if len(set(map(tuple, found))) > 1:
            cause = "Several landmarks or files have this name."
            raise InputError(name, cause, "Give each its own.")
        return found[0] if found else None

    def _owner(self, path: Path) -> str | None:
        """The subject that a file is named after, or "mean"."""
        names = (*(each.name for each in self.subjects), MEAN)
        return next((e for e in names if name_key(e) == name_key(formats.stem(path))), None)

    def _read_one_source(self, paths: Sequence[Path]) -> None:
        """Carry these files' landmarks together, so that each subject is read only once."""
        lists = [(path, *each) for path in paths for each in _point_lists(path)]
        labels = tuple(label for *_, own in lists for label in own.labels)
        source = self.source or next(filter(None, map(self._owner, paths)), None)
        start, points = len(self.labels), np.vstack([own.points for *_, own in lists])
        self._carry(paths if len(lists) == 1 else Landmarks(points, labels), source, paths)
        for _, name, kind, own in lists:
            numbers = start + np.arange(len(own.labels))
            self._landmarks[name].append(numbers)
            start += len(numbers)
            if function := _MEASURING_MARKUPS.get(kind):
                self.drawn[name] = Formula(function, (Formula(name),))

    def _carry(
        self, marks: Sequence[Path] | Landmarks, source: str | None, paths: Sequence[Path]
    ) -> None:
        try:
            found = carry(
                self.model, marks, source, self.subjects, shapes=self.shapes, workers=self.workers
            )
        except InputError as error:
            files = listing(list(paths))
            raise InputError.of(
                each._replace(subject=files) if each.subject == "landmarks" else each
                for each in error.problems
            ) from error
        own = [found.landmarks[each.name] for each in self.subjects]
        numbers = self._add(np.array([each.points for each in own]))
        for label, number in zip(own[0].labels, numbers, strict=True):
            self._landmarks[label].append(np.array([number]))
        self.labels += own[0].labels
        origins = listing(list(map(described, found.sources)))
        self.notes.append(f"The landmarks were carried from {origins}.")
        self.warnings += found.warnings
        self.files += found.shapes
        # Regions may be on that same subject, but only if that was more than an assumption.
        self.source = self.source or source

    def _region_mark(self, name: str) -> tuple[Mark, str | None] | None:
        """The file or structure that a name such as parts or parts:head stands for, and a patch."""
        file, _, patch = (each.strip() for each in name.partition(":"))
        for key, own in ((name, None), (file, patch)):
            if mark := self._regions.get(name_key(key)):
                return mark, own
        return None

    def _cut(self, names: Sequence[str], other_side: bool) -> tuple[Region, Cells]:
        model, marks = self.model, list(filter(None, map(self._region_mark, names)))
        count, lone = len(model.mean), len(names) == 1 and not other_side
        if lone and not marks and names[0] == WHOLE:
            return _uncut(np.arange(count), model.cells)
        if lone and marks and marks[0][1] is None and isinstance(name := marks[0][0], str):
            return _uncut(*model.cells.by_structure(count)[name])
        patches = {patch for _, patch in marks if patch}
        if len(marks) < len(names) or len(patches) > 1:
            remedy = "Name files of planes, closed curves or painted patches, and structures."
            cause = "Not all of these are regions, or they name more than one patch."
            raise InputError(listing(names), cause, remedy)
        patch = next(iter(patches), None)
        marked = mark_region(model, [mark for mark, _ in marks], self.source, patch, other_side)
        self.notes.append(f"A region is {marked.description}: {marked.share:.1%} of the shape.")
        if marked.canvas.mean.is_surface and is_one_sheet(marked):
            return resampled_region(model, marked, tuning.REGION_POINTS)
        region, cells = own_points_region(model, marked.cells, marked.inside)
        if not len(region.corners):
            cause = "It lies between the model's points."
            raise InputError(listing(names), cause, "Mark a larger region.")
        return region, cells

    def _on_subjects(self, region: Region, cells: Cells) -> Array:
        """(S, K, 3) a region's points, on each subject's own surface where that can be read."""
        points = np.array([region.interpolate(each.points) for each in self.subjects])
        if not region.projected or "topology" not in self.model.record:
            return points
        options = Options(**self.model.record["options"])
        work = partial(region_member, region=region.bare, cells=cells, options=options)
        tasks = list(zip(self.subjects, self._inputs, strict=True))
        coarse = []
        for at, found in enumerate(self.workers.map("Finding a region", work, tasks)):
            member, subject = tasks[at]
            if subject and isinstance(found, Member):
                points[at] = found.points
                self.warnings += [
                    f"{found.name}: {e}" for e in found.warnings[len(member.warnings) :]
                ]
            else:
                coarse.append(member.name)
        if coarse:
            who = "All subjects" if len(coarse) == len(tasks) else listing(coarse)
            self.warnings.append(
                f"{who}: The input could not be read, so regions lie on the model's "
                "coarser mesh. Say where it is with --shapes."
            )
        return points

    @cached_property
    def _inputs(self) -> list[Subject | None]:
        found = find_surface_files(self.subjects, self.shapes, self.files, self.workers)
        self.files += [file for each in found for file in each.files]
        pairs = zip(self.subjects, found, strict=True)
        return [Subject(each.name, own.files) if own.files else None for each, own in pairs]

    def _add(self, points: Array) -> Array:
        """Append (S, K, 3) points, and return their (K,) numbers."""
        start, self.points = self.points.shape[1], np.hstack([self.points, points])
        return np.arange(start, self.points.shape[1])


def _uncut(numbers: Array, cells: Cells) -> tuple[Region, Cells]:
    """A region that is the model's own points of these `numbers`."""
    corners, weights = numbers.repeat(3).reshape(-1, 3), np.full((len(numbers), 3), 1 / 3)
    return Region(corners, weights, False, cells, np.empty(0)), cells


def _marks_region(path: Path) -> bool:
    if not path.exists():
        raise InputError(path, "There is no such file.", "Check the path and its spelling.")
    if formats.extension(path) in formats.MARKUPS:
        return any(each.kind in _REGION_MARKUPS for each in read_markups(path))
    return not path.is_dir() and formats.extension(path) not in formats.LANDMARKS


def _point_lists(path: Path) -> list[tuple[str, str, Landmarks]]:
    """The name, kind and points of each markup in a file. A lone one is named after the file."""
    markups = read_markups(path) if formats.extension(path) in formats.MARKUPS else []
    if len(markups) < 2:
        return [(formats.stem(path), markups[0].kind if markups else "", read_landmarks(path))]
    lists = []
    for number, (kind, name, listed) in enumerate(markups, 1):
        if not listed.placed.all():
            raise InputError(path, "Some of its points have not been placed.", "Place them.")
        own = Landmarks(listed.points, listed.labels)
        lists.append((name or f"{formats.stem(path)}_{number}", kind, own))
    return lists
