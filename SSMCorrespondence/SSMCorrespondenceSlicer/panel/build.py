"""The Build tab: the subjects, the structure and the options."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import qt
from slicer.i18n import tr as _

from .. import desktop
from ..cohort import IN_SCENE, SAMPLES
from ..inputs import Entry
from ..job import Job
from ..scene import corrections, settings, subjects
from ..scene.candidates import candidates, scans
from ..scene.results import Results
from . import options
from .controls import Actions, Button, Choice, Menu, Names, Need, Tick
from .pickers import SHAPE_FILES, SHAPES, NodeDialog, Source, shapeNodes
from .rows import Rows
from .subjects import NOT_EDITABLE, SIDE_TIP, SIDES, SubjectsPage, noteProblems


class BuildPage(SubjectsPage):
    key, title, needsModel = "build", _("Build"), False

    def setup(self) -> None:
        self.dialog = NodeDialog(self.widget, self.runner.on)
        self._addSources()
        self._addList()
        self._addStructure()
        tip = _("List every subject's problems without building.")
        some: Need = (lambda: self.included, _("Add or tick a subject first."))
        check = self.job("check", _("Check inputs"), tip, self._check).needing(some)
        self.row("", check, self.buildButton(_("Build shape model")))
        self.controls["build"].widget.setStyleSheet("font-weight: bold")
        self.group(_("Options"))
        self._addScansAndLandmarks()
        options.addOptions(self, options.USUAL)
        self.group(_("For research on the method"), nested=True)
        options.addOptions(self, options.RESEARCH)

    def _addSources(self) -> None:
        samples = {own[0]: partial(self._useSample, name) for name, own in SAMPLES.items()}
        self.row(
            "",
            Button(
                "folder",
                _("Add folder…"),
                _("Add the shapes in a folder, which may have a folder for each subject."),
                lambda: self._add(desktop.chooseFolder(_("Folder of subjects"))),
            ),
            Button(
                "file",
                _("Add table…"),
                _(
                    "Add a table that lists the subjects' files, or gives their sides and "
                    "covariates. A single subject's file can be chosen too."
                ),
                lambda: self._add(desktop.chooseFile(_("Add table"), SHAPE_FILES)),
            ),
            Button(
                "nodes",
                _("Add nodes…"),
                _("Choose segmentations, label maps, models or curves of the scene."),
                lambda: self.dialog.ask(
                    {title: candidates(kind) for kind, title in SHAPES.items()},
                    self.logic.addInputs,
                ),
            ).needing((shapeNodes, _("The scene has no segmentation, label map, model or curve."))),
            Menu("sample", _("Sample"), _("Try the module on a generated cohort."), samples),
        )

    def _addList(self) -> None:
        tip = _("The subjects. Untick one to leave it out.")
        self.rows = Rows("list", tip, [_("Subject"), _("Side"), _("Status")])
        self.stretching(self.rows)
        self.runner.on(self.rows.widget.itemChanged, self._ticked)
        self.runner.on(self.rows.widget.itemSelectionChanged, lambda: None)
        current: Need = (self._current, _("Select a subject first."))
        self.row(
            _("Side"),
            Choice("subjectSide", SIDE_TIP, SIDES)
            .bound(
                lambda: (entry := self._current()) and entry.subject.side,
                lambda side: self.logic.setSide(self._current(), side),
            )
            .needing(current),
            Button(
                "edit",
                _("Edit labels"),
                _("Open the selected subject in the Segment Editor. Its file is not changed."),
                lambda: self.logic.editSubject(self._current()),
            ).needing(
                current,
                (lambda: corrections.isEditable(self._current()), NOT_EDITABLE),
            ),
            Button(
                "clear",
                _("Clear list"),
                _("Empty the list. No file or node is deleted."),
                self.logic.setInputs,
            ).needing((lambda: self.listed.sources, _("The list is empty."))),
        )

    def _addStructure(self) -> None:
        tip = _("Add to Structure one of the segments, labels or files that the subjects have.")
        self.row(
            _("Structure"),
            Names(
                "labels",
                _(
                    "Segment names or label values to model, with commas between. Where each "
                    "subject has a folder, they also choose its files by their names."
                ),
                _("All visible"),
            ),
            Menu("offered", _("Choose"), tip, self._offered).needing(
                (lambda: self.entries, _("List the subjects first."))
            ),
            Tick(
                "separate",
                _("Separate"),
                _("Keep each label as a structure of its own, in one model. Otherwise join them."),
            ),
        )
        self.controls["offered"].stretch = 0
        line = self.controls["labels"].widget
        self.runner.on(line.editingFinished, lambda: line.setModified(False))

    def _addScansAndLandmarks(self) -> None:
        tip = _(
            "The subjects' scans, named after them. The model then learns their appearance, and "
            "can segment new scans. A table's image column does the same."
        )
        first = {None: _("None"), IN_SCENE: _("The scene's volumes")}
        self.row(
            _("Scans"), Source("images", tip, first, scans, folder=True, several=True, single=False)
        )
        tip = _("Landmarks named after the subjects. They guide the pose and the correspondence.")
        first = {None: _("None"), IN_SCENE: _("The scene's point lists")}
        lists = partial(candidates, "vtkMRMLMarkupsFiducialNode")
        self.row(
            _("Landmarks"),
            Source("landmarks", tip, first, lists, folder=True, several=True, single=False),
        )

    def refresh(self) -> None:
        self.relist(typing=self.controls["labels"].widget.modified)
        status = self._verdicts() | settings.get("inputs.status", {})
        rows = {}
        for key, entry in self.entries.items():
            text, alert = ("", False) if key in self.excluded else status.get(key, ("", False))
            cells = entry.name, entry.subject.side or "", self.runner.worded(text)
            rows[key] = cells, alert, key not in self.excluded
        heading = _("{ticked} of {count} subjects") if rows else _("Subjects")
        self.rows.widget.headerItem().setText(
            0, heading.format(ticked=len(self.included), count=len(rows))
        )
        self.rows.fill(rows)
        super().refresh()

    def _verdicts(self) -> dict[Any, Any]:
        """What the model says of the listed subjects that it was built from, or had to skip."""
        if not (self.inModel and (results := Results.current())):
            return {}
        found = {
            self.inModel[each.name].key: (" ".join(each.reasons) or _("Good"), each.flagged)
            for each in subjects.verdicts(results.model)
            if each.name in self.inModel
        }
        keys = {str(n): key for key, e in self.entries.items() for n in (e.name, *e.subject.files)}
        for each in results.model.record.get("skipped", ()):
            found.setdefault(keys.get(each["subject"]), (f"{each['cause']} {each['remedy']}", True))
        return found

    def _current(self) -> Any:
        return self.entries.get(self.rows.current)

    def _ticked(self) -> None:
        for key, item in self.rows.items.items():
            if (excluded := item.checkState(0) != qt.Qt.Checked) != (key in self.excluded):
                self.logic.exclude(self.entries[key], excluded)

    def _add(self, path: str) -> None:
        if path:
            self.runner.offering(partial(self.logic.addInputs, [path]))
            self.runner.say(" ".join(self.logic.listedInputs().passedOver()))

    def _useSample(self, study: str) -> None:
        text = _("The sample's files, landmarks included, are in {folder}")
        self.runner.say(text.format(folder=self.logic.useSample(study)))

    def _offered(self) -> Actions:
        if not (names := self.logic.offeredLabels()):
            self.runner.say(_("These subjects have no labels to choose from."))
        return {name: partial(self._addLabel, name) for name in names}

    def _addLabel(self, name: str) -> None:
        if name not in self["labels"]:
            self.controls["labels"].set([*self["labels"], name])

    def _check(self) -> None:
        self.runListed(
            lambda: self.logic.startCheck(self.logic.inputs, **self.logic.options), self._checked
        )

    def _checked(self, job: Job, entries: Sequence[Entry]) -> None:
        """A check that fails as a whole prints nothing, and calls no subject ready."""
        unusable = {problem.subject for problem in job.problems}
        usable = [e for e in entries if unusable.isdisjoint(map(str, (e.name, *e.subject.files)))]
        noteProblems(entries, [(e.name, _("Ready.")) for e in usable if job.messages], alert=False)
        for warning in (False, True):
            own = [(e.subject, e.body) for e in job.messages if e.warning == warning]
            noteProblems(entries, own, warning)
        self.runner.say("\n".join(str(each) for each in job.messages if not each.subject))
