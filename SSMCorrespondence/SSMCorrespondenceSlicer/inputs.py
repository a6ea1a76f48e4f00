"""The subjects of a job, gathered from files, folders, tables and nodes of the scene."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError, Subject, read_cohort
from SSMCorrespondenceLib.frontend import (
    Problem,
    Role,
    cohort_files,
    join_covariates,
    passed_over_sentences,
    read_table,
    role,
    unique_names,
)

from .hints import Node


@dataclass(frozen=True, eq=False)
class Input:
    """A node, with the details that a row of a subject table would give. `side` is "L" or "R"."""

    node: Node
    name: str | None = None
    side: str | None = None
    landmarks: Node | None = None
    image: Node | None = None
    covariates: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Entry:
    """One subject. If it comes from the scene, `input` holds its nodes.

    `key` stands for it whatever it is called: its node, its `fileKey`, or else its name.
    """

    subject: Subject
    input: Input | None = None
    key: Any = None

    @property
    def name(self) -> str:
        return self.subject.name


AMENDMENTS = ("sides", "poses", "corrections")
"""The fields of `Inputs` that hold something for each of some subjects."""


@dataclass(frozen=True)
class Inputs:
    """A cohort, with any subjects to leave out and any details to add.

    Attributes:
        sources: paths, nodes, `Input`s and `Subject`s that have files. A table with a `subject`
            column describes nodes too.
        exclude: the subjects to leave out. Here and below, each is a name or an `Entry.key`.
        sides: "L", "R" or None by subject, overriding what a table says.
        landmarks: a folder of files, or point-list nodes, named after the subjects.
        images: a folder of scans, or volume nodes, named after the subjects.
        poses: by subject, another subject and a rotation, as in `Subject.pose_like`.
        corrections: by subject, a segmentation node to use in place of its own shape.
        labels: the build's, which choose among the files where each subject has a folder.
    """

    sources: Sequence[Any] = ()
    exclude: Collection[Any] = ()
    sides: Mapping[Any, str | None] = field(default_factory=dict)
    landmarks: Any = None
    images: Any = None
    poses: Mapping[Any, Sequence[Any]] = field(default_factory=dict)
    corrections: Mapping[Any, Node] = field(default_factory=dict)
    labels: Sequence[str] = ()

    @classmethod
    def of(cls, given: Any) -> Inputs:
        if isinstance(given, Inputs):
            return given
        return cls([given] if isinstance(given, Input) or _isOne(given) else list(given))

    @property
    def paths(self) -> list[Path]:
        return [absolute(each) for each in self.sources if isPath(each)]

    @property
    def folderFlags(self) -> list[str]:
        """The command line's flags for the landmarks and scans that are in folders."""
        given = {"landmarks": self.landmarks, "images": self.images}
        return [f"--{name}={absolute(each)}" for name, each in given.items() if isPath(each)]

    @property
    def arePlainPaths(self) -> bool:
        """Whether they are all unchanged paths, which the command line can read directly."""
        nodes = any(each and not isPath(each) for each in (self.landmarks, self.images))
        amended = self.exclude or nodes or any(getattr(self, name) for name in AMENDMENTS)
        return len(self.paths) == len(self.sources) and not amended

    def listed(self) -> list[Entry]:
        """Every subject, excluded ones too. No volume or mesh is opened."""
        nodes = [each for each in self.sources if not (isPath(each) or isinstance(each, Subject))]
        givens = [each if isinstance(each, Input) else Input(each) for each in nodes]
        tables = [path for path in self.paths if givens and role(path) is Role.COVARIATE_TABLE]
        paths = [path for path in self.paths if path not in tables]
        subjects = list(read_cohort(paths, labels=self.labels or None) if paths else ())
        subjects += [each for each in self.sources if isinstance(each, Subject)]
        origins: list[Input | None] = [*[None] * len(subjects), *givens]
        subjects += map(_subject, givens)
        names = unique_names([each.name for each in subjects], [Path()] * len(subjects))
        subjects = [replace(each, name=name) for each, name in zip(subjects, names, strict=True)]
        for table in tables:
            subjects = join_covariates(subjects, read_table(table))
        files = [
            fileKey(each.name, Path(each.files[0])) if each.files else None for each in subjects
        ]
        uses = Counter(files)
        keys = [
            given.node if given else file if file and uses[file] == 1 else subject.name
            for subject, given, file in zip(subjects, origins, files, strict=True)
        ]
        byKey = dict(zip(keys, names, strict=True))
        return [self._amended(each, byKey) for each in map(Entry, subjects, origins, keys)]

    def _amended(self, entry: Entry, names: Mapping[Any, str]) -> Entry:
        def own(values: Mapping[Any, Any], default: Any) -> Any:
            return values.get(entry.key, values.get(entry.name, default))

        subject, given = entry.subject, entry.input
        subject = replace(subject, side=own(self.sides, subject.side))
        if pose := own(self.poses, None):
            subject = replace(subject, pose_like=(names.get(pose[0], str(pose[0])), pose[1]))
        if corrected := own(self.corrections, None):
            given = replace(given, node=corrected) if given else Input(corrected)
        return Entry(subject, given, entry.key)

    def passedOver(self) -> list[str]:
        """Sentences on the files that look like shapes or tables, but are not used."""
        with suppress(InputError):
            return passed_over_sentences(read_cohort(self.paths).passed_over)
        return []

    def files(self) -> list[Path]:
        """Every file that they may refer to. A result's source files are looked for among these."""
        paths = [*self.paths, *(absolute(e) for e in (self.landmarks, self.images) if isPath(e))]
        found = [*paths, *(file for path in paths if path.is_dir() for file in path.glob("*"))]
        # Files of points to import cannot be read as a cohort.
        with suppress(InputError):
            found += map(Path, cohort_files(entry.subject for entry in self.listed()))
        return found

    def included(self) -> list[Entry]:
        entries, excluded = self.listed(), set(self.exclude)
        mentioned = excluded.union(*(getattr(self, name) for name in AMENDMENTS))
        if unknown := mentioned - {key for entry in entries for key in (entry.name, entry.key)}:
            cause, remedy = _("No subject has this name."), _("Check its spelling.")
            raise InputError.of(Problem(str(e), cause, remedy) for e in unknown)
        if not (entries := [entry for entry in entries if not excluded & {entry.name, entry.key}]):
            raise InputError(
                _("Inputs"), _("There are no subjects."), _("Add subjects, or tick those to use.")
            )
        return entries

    def pointLists(self, entries: Sequence[Entry]) -> dict[str, Node]:
        """Each subject's landmark node: its own, or the one named like "case1" or "case1_marks"."""
        own = {e.name: e.input.landmarks for e in entries if e.input and e.input.landmarks}
        return self._matched(entries, own, self.landmarks, _("point lists"))

    def scans(self, entries: Sequence[Entry]) -> dict[str, Node]:
        """Each subject's scan node: its own, the one it was segmented on, or one named like it."""
        own = {e.name: e.input.image for e in entries if e.input and e.input.image}
        if self.images and not isPath(self.images):
            role = slicer.vtkMRMLSegmentationNode.GetReferenceImageGeometryReferenceRole()
            drawnOn = {e.name: e.input.node.GetNodeReference(role) for e in entries if e.input}
            own = {name: node for name, node in drawnOn.items() if node in self.images} | own
        return self._matched(entries, own, self.images, _("volumes"))

    def _matched(
        self, entries: Sequence[Entry], own: dict[str, Node], nodes: Any, kind: str
    ) -> dict[str, Node]:
        if not nodes or isPath(nodes):
            return own
        longestFirst = sorted((entry.name for entry in self.listed()), key=len, reverse=True)
        found: dict[str | None, list[Node]] = {}
        for node in nodes:
            fits = [name for name in longestFirst if _startsWith(node.GetName(), name)][:1]
            # A label map is often named after its scan, as "case1-label" is.
            for name in fits or [n for n in longestFirst if _startsWith(n, node.GetName())]:
                found.setdefault(name, []).append(node)
        lacking = [entry.name for entry in entries if entry.name not in own]
        if unclear := [name for name in lacking if len(found.get(name, ())) != 1]:
            cause = _("{count} {kind} are named after it.")
            remedy = _("Rename the nodes so that exactly one starts with the subject's name.")
            raise InputError.of(
                Problem(name, cause.format(count=len(found.get(name, ())), kind=kind), remedy)
                for name in unclear
            )
        return own | {name: found[name][0] for name in lacking}


def fileKey(name: str, file: Path) -> Path:
    """A subject's own folder, which stays when another label chooses another file, or its file."""
    return next((each for each in file.parents if each.name == name), file).resolve()


def _startsWith(name: str, start: str) -> bool:
    """Whether `start` is whole words of `name`: "case1" starts "case1_T1", but not "case10"."""
    return name.startswith(start) and not name[len(start) :][:1].isalnum()


def _subject(given: Input) -> Subject:
    if not hasattr(given.node, "GetID"):
        raise InputError(
            repr(given.node), _("It is neither a node nor a path."), _("Give nodes or paths.")
        )
    covariates = {name: str(value) for name, value in given.covariates.items()}
    return Subject(given.name or given.node.GetName(), side=given.side, covariates=covariates)


def isPath(source: object) -> bool:
    return isinstance(source, str | PathLike)


def _isOne(source: object) -> bool:
    return isPath(source) or not isinstance(source, Iterable)


def absolute(path: Any) -> Path:
    return Path(path).expanduser().absolute()
