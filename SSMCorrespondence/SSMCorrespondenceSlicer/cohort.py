"""The listed subjects and the build options, which are saved with the scene and can be mended."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError, Options, ShapeModel, Subject
from SSMCorrespondenceLib.frontend import offered_labels, write_sample_study
from SSMCorrespondenceLib.viewing import FLIPS, flipped_pose, stated_flip

from . import desktop
from .hints import Node, PathName
from .inputs import AMENDMENTS, Entry, Input, Inputs, absolute, isPath
from .scene import corrections, naming, settings, sources, subjects, views, volumes
from .scene.candidates import candidates, scans
from .scene.folder import removeNode
from .scene.results import Results
from .scene.segmentchoice import segmentsOf
from .viewer import Viewer

IN_SCENE = "scene"
"""For landmarks and scans: all the nodes of that kind, matched to the subjects by their names."""

SAMPLES = {
    "hippocampi": (_("Hippocampi"), 16, {}),
    "visits": (_("Hippocampi at two visits"), 24, {}),
    "hips": (_("Hip joints"), 12, {"labels": ["femur", "socket"], "separate": True}),
}
"""Each generated study's title, number of subjects and options."""


class Cohort(Viewer):
    """A `subject` is its name in the model or in the list, its node, or its `Entry`.

    A change to a subject takes effect when the model is built again, with `rebuild`.
    """

    def sampleCohort(self, count: int | None = None, study: str = "hippocampi") -> Path:
        """Write generated labels with scans and landmarks, and return their table.

        `study` is "hippocampi", "visits" (two of each person) or "hips" (cut femurs in sockets).
        """
        if study not in SAMPLES:
            remedy = _("Give one of: {names}.").format(names=", ".join(SAMPLES))
            raise InputError(study, _("There is no such sample."), remedy)
        count = count or SAMPLES[study][1]
        table = _sampleFolder() / f"{study}-{count}" / "subjects.csv"
        # Slicer trims its cache, and may leave only some of the files.
        whole = table.is_file() and len([*table.parent.rglob("*.*")]) >= 3 * count + 6
        return table if whole else write_sample_study(table.parent, study, count)

    def useSample(self, study: str = "hippocampi") -> Path:
        """List a sample cohort in place of the subjects, with the options that suit it.

        One more subject's scan, labels and partial labels are loaded, to segment, fit and complete.
        Returns the sample's folder.
        """
        self.setInputs(table := self.sampleCohort(study=study))
        self.setOptions(SAMPLES[study][2])
        for name in ("labels", "part", "scan"):
            title, path = f"new_{study}_{name}", table.parent / "new" / f"new_{name}.nii.gz"
            node = slicer.mrmlScene.GetFirstNodeByName(title)
            node = node or _readSample(path, name == "scan", self.options["labels"])
            node.SetName(title)
        views.showInSlices(node, node)
        return table.parent

    def openModel(self, path: PathName, inputs: Any = ()) -> ShapeModel:
        """As `Viewer.openModel`. The options become the model's, so that it is rebuilt alike."""
        model = super().openModel(path, inputs)
        if "optimised_together" in model.record:
            self.setOptions(model.record["options"])
        return model

    @property
    def options(self) -> dict[str, Any]:
        """The value of each field of `Options`."""
        return {e.name: settings.get(f"build.{e.name}", e.default) for e in fields(Options)}

    def setOptions(self, options: Mapping[str, Any]) -> None:
        """Those that are not given return to their defaults."""
        for each in fields(Options):
            settings.put(f"build.{each.name}", options.get(each.name, each.default))

    @property
    def inputs(self) -> Inputs:
        """The subjects in the list, with what was changed about them."""
        given = replace(self.listedInputs(), landmarks=self._nodesOr("landmarks"))
        # A file may have left its folder since it was unticked.
        known = {key for entry in given.listed() for key in (entry.key, entry.name)}
        kept: dict[str, Any] = {
            name: {key: own for key, own in getattr(given, name).items() if key in known}
            for name in AMENDMENTS
        }
        exclude = [key for key in given.exclude if key in known]
        return replace(given, exclude=exclude, images=self._nodesOr("images"), **kept)

    def listedInputs(self) -> Inputs:
        """The same without landmarks and scans. It reads no file, and never raises."""
        namedAs = settings.get("inputs.namedAs", {})

        def current(source: Any) -> Any:
            renamed = source.node in namedAs and namedAs[source.node] != source.node.GetName()
            return replace(source, name=None) if renamed else source

        given = [
            current(e) if isinstance(e, Input) else e for e in settings.get("inputs.sources", [])
        ]
        amended = {name: settings.get(f"inputs.{name}", {}) for name in AMENDMENTS}
        amended["poses"] = {key: own for key, own in amended["poses"].items() if len(own) == 2}
        labels = Options(labels=settings.get("build.labels", ())).labels
        return Inputs(given, settings.get("inputs.exclude", []), labels=labels, **amended)

    def setInputs(self, inputs: Any = ()) -> None:
        """Replace the list with whatever `build` takes, or empty it."""
        given = Inputs.of(inputs)
        entries = given.listed() if given.exclude or given.sides else []
        keys = {entry.name: entry.key for entry in entries}
        settings.put("inputs.sources", [absolute(e) if isPath(e) else e for e in given.sources])
        settings.put("inputs.exclude", [keys.get(each, each) for each in given.exclude])
        for name in ("namedAs", "status"):
            settings.put(f"inputs.{name}", {})
        for name in AMENDMENTS:
            settings.put(
                f"inputs.{name}", {keys.get(k, k): v for k, v in getattr(given, name).items()}
            )
        for name, own in {"landmarks": given.landmarks, "images": given.images}.items():
            settings.put(f"build.{name}", absolute(own) if isPath(own) else own)

    def addInputs(self, more: Iterable[Any]) -> None:
        """Add paths and nodes to the list, in place of a sample cohort.

        A node is named after its patient or its file, until you rename it.
        """
        listed = self.listedInputs()
        if isSample := any(_sampleFolder() in path.parents for path in listed.paths):
            listed = Inputs()
        present = [each.node if isinstance(each, Input) else each for each in listed.sources]
        new: list[Any] = [
            e for e in (absolute(e) if isPath(e) else e for e in more) if e not in present
        ]
        namedAs = {} if isSample else settings.get("inputs.namedAs", {})
        nodes = [each for each in (*present, *new) if hasattr(each, "GetID")]
        names = dict(zip(nodes, naming.subjectNames(nodes), strict=True))
        added = [each if isPath(each) else Input(each, names[each]) for each in new]
        # Whatever cannot be listed leaves the list as it was.
        Inputs([*listed.sources, *added]).listed()
        if isSample:
            self.setInputs()
            self.setOptions({})
        settings.put("inputs.sources", [*listed.sources, *added])
        settings.put(
            "inputs.namedAs", {each: each.GetName() for each in new if not isPath(each)} | namedAs
        )

    def offeredLabels(self) -> list[str]:
        """What `labels` could name: the nodes' segments, and what the first other subject holds."""
        entries = replace(self.listedInputs(), labels=(), corrections={}).listed()
        segments = [segmentsOf(each.input.node) if each.input else {} for each in entries]
        names = sorted({each.GetName() for own in segments for each in own.values()})
        first = next((e for e, own in zip(entries, segments, strict=True) if not own), None)
        if first and not first.input:
            names += offered_labels(first.subject, self.options["spacing"])
        elif first and first.key.IsA("vtkMRMLLabelMapVolumeNode"):
            names += [f"{e:g}" for e in np.unique(slicer.util.arrayFromVolume(first.key)) if e]
        return list(dict.fromkeys(names))

    def exclude(self, subject: Any, excluded: bool = True) -> None:
        """Leave a subject out, or take it in again."""
        key, listed = self.entry(subject).key, settings.get("inputs.exclude", [])
        settings.put("inputs.exclude", [*(e for e in listed if e != key), *[key] * excluded])

    def setSide(self, subject: Any, side: str | None) -> None:
        """Say "L", "R", or None to leave it to the shape. Any stated pose is forgotten."""
        if side not in ("L", "R", None):
            raise InputError(side, _("It is not a side."), _("Give L, R or None."))
        entry = self.entry(subject)
        self._amend("sides", entry, side)
        self._amend("poses", entry)

    def flipPose(self, name: str, flip: str | None = "ends") -> Node:
        """State how a subject of the model lies, and show it so beside the mean.

        "ends" turns it end for end, "faces" rolls it over, and "ends and faces" does both. "none"
        confirms the pose that it has, and None leaves its pose to the build again.
        """
        model, entry = self.model, self.entry(name)
        if flip is not None and flip not in FLIPS:
            remedy = _("Give one of: {names}.").format(names=", ".join(FLIPS))
            raise InputError(flip, _("There is no such flip."), remedy)
        if not len(model.cells.triangles):
            remedy = _("Give three landmarks for each subject instead.")
            raise InputError(name, _("Only a surface can be flipped."), remedy)
        if flip is None:
            self._amend("poses", entry)
        else:
            other, like = self._soundSubject(name)
            rotation = flipped_pose(model, self._member(name), self._member(other), flip)
            self._amend("poses", entry, (like.key, rotation))
        return self.showPose(name, flip or "none")

    def statedFlip(self, name: str, entries: Mapping[str, Entry]) -> str | None:
        """What `flipPose` has said of a subject. `entries` are those of `modelEntries`."""
        pose = self.listedInputs().poses.get(entries[name].key) if name in entries else None
        other = pose and next((e for e, own in entries.items() if own.key == pose[0]), None)
        if not (pose and other):
            return None
        return stated_flip(self.model, self._member(name), self._member(other), pose[1])

    def editSubject(self, subject: Any) -> Node:
        """Open a subject's labels in the Segment Editor, and return the segmentation.

        A file or a label map is left as it is: a new segmentation takes its place in the list.
        """
        entry = self.entry(subject)
        if not corrections.isEditable(entry):
            cause = _("Only labels can be edited, and not a mesh or an outline.")
            raise InputError(entry.name, cause, _("Correct its file, or leave it out."))
        options = Options(**self.options)
        node, volume = corrections.editable(
            entry, self._scanOf(entry), options.labels, options.spacing
        )
        if node is not entry.key:
            self._amend("corrections", entry, node)
        self._hideCorrections(but=node)
        if results := Results.current():
            subjects.makeWay(results)
        desktop.openSegmentEditor(node, volume)
        views.showInSlices(node, volume)
        return node

    def showSubject(self, name: str) -> Node:
        self._hideCorrections()
        return super().showSubject(name)

    def entry(self, subject: Any) -> Entry:
        """A subject's row of the list. An empty list is first filled with the model's subjects."""
        if isinstance(subject, Entry):
            return subject
        results = Results.current()
        inModel = results and subject in results.model.names
        if inModel and not self.listedInputs().sources:
            self.listModelSubjects()
        entries = self.listedInputs().listed()
        found = self.modelEntries(entries).get(subject) if inModel else None
        found = found or next((e for e in entries if subject in (e.key, e.name)), None)
        if found:
            return found
        remedy = _("List it under Build. If you clear the list, the model's subjects are taken.")
        raise InputError(subject, _("It is not in the list of subjects."), remedy)

    def modelEntries(self, entries: Iterable[Entry]) -> dict[str, Entry]:
        """Those that the model's subjects were made from, by the names that they have there."""
        if not (results := Results.current()):
            return {}
        byKey = {key: e for e in entries for key in (e.key, e.input and e.input.node) if key}
        found = {}
        for name, keys in sources.keys(results).items():
            if own := next(filter(None, map(byKey.get, keys)), None):
                found[name] = own
        return found

    def listModelSubjects(self) -> None:
        """Replace the list and the options with those of a model that was opened."""
        results = self.results
        shapes = sources.shapes(results)
        given: list[Any] = []
        if not shapes or results.model.record.get("landmarks"):
            cause = _("Its subjects' files or landmarks are not all known.")
            raise InputError(_("The model"), cause, _("List its inputs under Build."))
        for number, member in enumerate(results.model.members):
            own, scan = shapes[member.name], sources.givenScan(results, number)
            side = (
                next((v for k, v in member.covariates.items() if k.lower() == "side"), "") or None
            )
            about: dict[str, Any] = {"side": side, "covariates": member.covariates}
            if isPath(own[0]):
                names = results.model.cells.names if len(own) > 1 else ()
                image = scan if isPath(scan) else None
                given.append(
                    Subject(member.name, tuple(own), image=image, structure_names=names, **about)
                )
            else:
                given.append(
                    Input(own[0], member.name, image=None if isPath(scan) else scan, **about)
                )
        self.setInputs(given)
        self.setOptions(results.model.record.get("options", {}))

    def _amend(self, what: str, entry: Entry, *value: Any) -> None:
        """Without a value, the subject's amendment is removed."""
        own = settings.get(f"inputs.{what}", {})
        own.pop(entry.key, None)
        settings.put(f"inputs.{what}", own | dict(zip([entry.key], value, strict=False)))

    def _hideCorrections(self, but: Node = None) -> None:
        """They would lie over another subject's slices."""
        for node in settings.get("inputs.corrections", {}).values():
            node.SetDisplayVisibility(node is but)

    def _soundSubject(self, other: str) -> tuple[str, Entry]:
        """The model's best subject that will be built with the pose that it has now."""
        listed = self.listedInputs()
        entries, changed = self.modelEntries(listed.listed()), {*listed.exclude, *listed.poses}
        for verdict in reversed(subjects.verdicts(self.model)):
            entry = entries.get(verdict.name)
            if entry and verdict.name != other and entry.key not in changed:
                return verdict.name, entry
        cause = _("No other subject is left to state its pose against.")
        raise InputError(other, cause, _("Leave the pose of one subject automatic."))

    def _scanOf(self, entry: Entry) -> Any:
        """The node or the file of a subject's scan, if it has one."""
        results = Results.current()
        names = list(self.modelEntries([entry])) if results else []
        built = results and names and sources.givenScan(results, results.numberOf(names[0]))
        return built or (entry.input and entry.input.image) or entry.subject.image

    def _nodesOr(self, what: str) -> Any:
        given = settings.get(f"build.{what}")
        if given != IN_SCENE:
            return given
        nodes = scans() if what == "images" else candidates("vtkMRMLMarkupsFiducialNode")
        if not nodes:
            remedy = _("Add one for each subject, or choose None for --{flag}.").format(flag=what)
            raise InputError(_("The scene"), _("It has no nodes of this kind."), remedy)
        return nodes


def _readSample(path: Path, isScan: bool, labels: Sequence[str]) -> Node:
    """Labels that are asked for by name need a segmentation, which can hold their names."""
    if isScan or not labels:
        return volumes.readVolume(path, isScan)
    node, grid = corrections.segmentationOf(Subject(path.name, (path,)), labels)
    removeNode(grid)
    node.SetDisplayVisibility(False)
    return node


def _sampleFolder() -> Path:
    return desktop.cacheFolder() / "SSMCorrespondence"
