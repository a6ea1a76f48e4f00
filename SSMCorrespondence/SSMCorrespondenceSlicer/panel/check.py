"""The Check tab: each subject's verdict, the views that test it by eye, and its mending."""

from functools import lru_cache
from typing import Any

from slicer.i18n import tr as _

from SSMCorrespondenceLib import ShapeModel, cohort_notes, joint_variance
from SSMCorrespondenceLib.frontend import part_sentences

from ..scene import corrections
from ..scene.results import Results
from ..scene.subjects import POSE, SUBJECT, verdicts
from .controls import Button, Choice, Lines, Need, Tick
from .rows import Rows
from .subjects import NOT_EDITABLE, SIDE_TIP, SIDES, SubjectsPage

_FLIPS = {
    None: _("Automatic"),
    "none": _("As it lies now"),
    "ends": _("Flip end for end"),
    "faces": _("Roll over"),
    "ends and faces": _("Flip and roll over"),
}
_CHANGES = _("left out"), _("side"), _("pose"), _("edited")
_COHORT = ("cohort",)
"""The key of the row of notes, which no subject's name can equal."""


@lru_cache(maxsize=1)
def _notes(model: ShapeModel) -> tuple[str, ...]:
    return (*cohort_notes(model), *part_sentences(model, joint_variance(model))) * bool(
        model.members
    )


class CheckPage(SubjectsPage):
    key, title = "check", _("Check")

    def setup(self) -> None:
        tip = _("The subjects, most doubtful first. Click one to see its mesh on its own image.")
        self.rows = Rows("list", tip, [_("Subject"), _("Change"), _("Verdict")])
        self.stretching(self.rows)
        # A click on the selected row changes no selection, and an arrow key is no click.
        self.runner.on(self.rows.widget.itemSelectionChanged, self._follow)
        self.runner.on(self.rows.widget.itemClicked, self._follow)
        self.row(
            "", Lines("verdict", _("What was found, and what to do about it."), 4, self._verdict)
        )
        self._selected: Need = (self._name, _("Select a subject first."))
        self._addViews()
        self._addMending()

    def _addViews(self) -> None:
        logic = self.logic
        self.row(
            "",
            Button(
                "subject",
                _("On its image"),
                _("Show the subject's mesh on what it came from, and mark any likely fault."),
                self._showSubject,
            ).needing(self._selected),
            Button(
                "pose",
                _("Beside the mean"),
                _("Show the subject as it was aligned. It should lie as the mean does."),
                lambda: logic.showPose(self._name(), self["flip"] or "none"),
            ).needing(self._selected),
            Button(
                "grid",
                _("All in a grid"),
                _("Show every subject. Each feature should have the same colour on all of them."),
                logic.showGrid,
            ).needing((lambda: logic.model.members, _("The model holds no subjects."))),
        )

    def _addMending(self) -> None:
        logic = self.logic
        side = Choice("subjectSide", SIDE_TIP, SIDES)
        side.bound(self._side, lambda value: logic.setSide(self._name(), value))
        self.row(_("Side"), side.needing(self._selected), self.hidingInputs(Results.current))
        tip = _("Turn a subject that was matched the wrong way round, or confirm how it lies.")
        flip = Choice("flip", tip, _FLIPS).bound(
            lambda: (name := self._name()) and logic.statedFlip(name, self.inModel),
            lambda value: logic.flipPose(self._name(), value),
        )
        isSurface: Need = (
            lambda: len(logic.model.cells.triangles),
            _("Only a surface can be flipped. Give outlines three landmarks each."),
        )
        self.row(_("Pose"), flip.needing(self._selected, isSurface))
        exclude = Tick("exclude", _("Leave out"), _("Build without this subject.")).bound(
            lambda: bool(entry := self._entry()) and entry.key in self.excluded,
            lambda excluded: logic.exclude(self._name(), excluded),
        )
        ofLabels: Need = (
            lambda: not (entry := self._entry()) or corrections.isEditable(entry),
            NOT_EDITABLE,
        )
        tip = _("Open the subject in the Segment Editor. Its file is not changed.")
        edit = Button("edit", _("Edit labels"), tip, lambda: logic.editSubject(self._name()))
        rebuild = self.buildButton(_("Rebuild"))
        self.row(
            "", exclude.needing(self._selected), edit.needing(self._selected, ofLabels), rebuild
        )

    def refresh(self) -> None:
        self.relist()
        model = self.logic.model
        self._texts: dict[Any, str] = {}
        rows: dict[Any, Any] = {}
        if notes := _notes(model):
            self._texts[_COHORT] = "\n".join(map(self.runner.worded, notes))
        for each in verdicts(model):
            self._texts[each.name] = text = self.runner.worded(" ".join(each.reasons)) or _("Good")
            rows[each.name] = (each.name, self._changes(each.name), text), each.flagged, None
        if notes:
            # Flagged subjects come first, and then the notes.
            flagged = {key: row for key, row in rows.items() if row[1]}
            note = (_("Whole cohort"), "", self._texts[_COHORT].partition("\n")[0]), False, None
            rows = flagged | {_COHORT: note} | rows
        self.rows.fill(rows)
        super().refresh()

    def _name(self) -> Any:
        return None if self.rows.current == _COHORT else self.rows.current

    def _entry(self) -> Any:
        return self.inModel.get(self._name())

    def _verdict(self) -> str:
        return self._texts.get(self.rows.current, "")

    def _side(self) -> str | None:
        return (entry := self._entry()) and entry.subject.side

    def _changes(self, name: str) -> str:
        key, listed = getattr(self.inModel.get(name), "key", None), self.listed
        changed = self.excluded, listed.sides, listed.poses, listed.corrections
        return ", ".join(e for e, keys in zip(_CHANGES, changed, strict=True) if key in keys)

    def _follow(self) -> None:
        """Show the selected subject in the way that the last one was shown."""
        state, name = self.logic.results.state, self._name()
        if not name or (state["view"] in (SUBJECT, POSE) and state.get("subject") == name):
            return
        if state["view"] == POSE:
            self.logic.showPose(name, self["flip"] or "none")
        else:
            self._showSubject()

    def _showSubject(self) -> None:
        self.logic.showSubject(self._name())
        lost = _("Its file has moved, or Slicer cannot open it, so its mesh is shown alone.")
        self.runner.say("" if self.logic.results.state["sourceShown"] else lost)
