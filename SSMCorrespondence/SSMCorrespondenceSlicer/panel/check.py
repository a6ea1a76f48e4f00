"""The subjects' verdicts, and the two views that test the correspondence by eye."""

import html
from collections.abc import Sequence

import qt
from slicer.i18n import tr as _

from SSMCorrespondenceLib import cohort_notes

from ..scene.results import Results
from ..scene.subjects import SUBJECT, verdicts
from .flags import withControlNames
from .section import Section, fillRow


class CheckSection(Section):
    design = "Check"

    def setup(self) -> None:
        self.on(self.ui.gridButton.clicked, self.logic.showGrid)
        self.on(self.ui.subjectButton.clicked, lambda: self._showSubject(again=True))
        # A click on the selected row changes no selection, and an arrow key is no click.
        self.on(self.ui.verdictList.itemSelectionChanged, self._showSubject)
        self.on(self.ui.verdictList.itemClicked, self._showSubject)

    def modelChanged(self, results: Results | None) -> None:
        self.ui.verdictList.clear()
        judged = verdicts(results.model) if results else ()
        notes = cohort_notes(results.model) if results else ()
        self.ui.cohortNotesLabel.setText(_asList(notes))
        self.ui.cohortNotesLabel.setVisible(bool(notes))
        for verdict in judged:
            item = qt.QTreeWidgetItem()
            fillRow(item, [verdict.name, " ".join(verdict.reasons) or _("Good")], verdict.flagged)
            self.ui.verdictList.addTopLevelItem(item)
        if judged:
            self.ui.verdictList.setCurrentItem(self.ui.verdictList.topLevelItem(0))
        self.ui.verdictList.resizeColumnToContents(0)
        for control in (self.ui.verdictList, self.ui.subjectButton, self.ui.gridButton):
            self.allow(control, (judged, _("The model holds no subjects.")))
        if notes or any(verdict.flagged for verdict in judged):
            self.setOpen(True)

    def _showSubject(self, again: bool = False) -> None:
        item = self.ui.verdictList.currentItem()
        state = self.logic.results.state
        if again or (state["view"], state.get("subject")) != (SUBJECT, item.text(0)):
            self.logic.showSubject(item.text(0))
        if self.logic.results.state["sourceShown"]:
            self.showMessage(f"{item.text(0)}: {item.text(1)}")
        else:
            self.showMessage(
                _(
                    "This subject's source file has moved, or Slicer cannot open it, so its mesh "
                    "is shown alone."
                )
            )


def _asList(notes: Sequence[str]) -> str:
    """Rich text, with a heading and a bullet for each note. Notes may hold subjects' names."""
    rows = (f"<tr><td>•&nbsp;</td><td>{html.escape(withControlNames(e))}</td></tr>" for e in notes)
    heading = _("Notes on the whole cohort")
    return f'<b>{heading}</b><table cellpadding="2">{"".join(rows)}</table>'
