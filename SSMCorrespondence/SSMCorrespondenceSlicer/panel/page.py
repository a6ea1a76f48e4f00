"""A page of the panel: rows of controls, which it keeps in step with the scene."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import qt
from slicer.i18n import tr as _

from .. import desktop
from ..analyses import Analyses
from ..arguments import flagOf
from ..scene import sources
from ..scene.results import Results
from .controls import Button, Control, Need, Tick, Widget
from .runner import Runner


def _hasModel() -> bool:
    results = Results.current()
    return bool(results and not results.damage)


HAS_MODEL: Need = (_hasModel, _("Build or open a model first."))


class Page:
    """Subclass it, and add its rows in `setup`.

    Attributes:
        key: starts the names of its values in the parameter node. Saved scenes hold it.
        needsModel: whether it can be used only while the scene has a model.
    """

    key: ClassVar[str]
    title: ClassVar[str] = ""
    needsModel: ClassVar[bool] = True

    def __init__(self, logic: Analyses, runner: Runner) -> None:
        self.logic, self.runner = logic, runner
        self.widget = qt.QWidget()
        self.column = qt.QVBoxLayout(self.widget)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.controls: dict[str, Control] = {}
        self._rows: list[tuple[tuple[Control, ...], list[Widget]]] = []
        self._within = self.column
        self._form: Widget = None
        self.setup()

    def setup(self) -> None:
        raise NotImplementedError

    def __getitem__(self, name: str) -> Any:
        """A control's value."""
        return self.controls[name].value

    def keywords(self, *names: str) -> dict[str, Any]:
        """The values of these controls, for a command. Those that are empty or hidden stay out."""
        values = {name: self[name] for name in names if self.controls[name].isShown()}
        return {name: value for name, value in values.items() if value not in (None, "", [])}

    def row(self, label: str, *controls: Control) -> None:
        """Add controls side by side, after a label unless that is empty."""
        if self._form is None:
            self._form = qt.QGridLayout()
            self._form.setColumnStretch(1, 1)
            self._within.addLayout(self._form)
        box, caption = qt.QWidget(), qt.QLabel(_("{label}:").format(label=label)) if label else None
        line, number = qt.QHBoxLayout(box), self._form.rowCount()
        line.setContentsMargins(0, 0, 0, 0)
        for each in controls:
            line.addWidget(each.widget, each.stretch)
            self.adopt(each, label)
        if not any(each.stretch for each in controls):
            line.addStretch(1)
        if caption is not None:
            self._form.addWidget(caption, number, 0)
        self._form.addWidget(box, number, int(bool(label)), 1, 2 - bool(label))
        self._rows.append((controls, [box, *[caption] * bool(label)]))

    def stretching(self, control: Control) -> None:
        """Add a control that takes all the height that is left."""
        self.adopt(control, "")
        self._within.addWidget(control.widget, 100)
        self._form = None

    def group(self, title: str | None, nested: bool = False) -> None:
        """Put the rows that follow under a heading that starts closed, or under none."""
        self._form, parent = None, self._within if nested else self.column
        self._within = parent
        if title:
            parent.addWidget(button := desktop.collapsibleButton(title))
            # The button shows and hides its children, so the rows must not be among them.
            qt.QVBoxLayout(button).addWidget(body := qt.QWidget())
            self._within = qt.QVBoxLayout(body)
            self._within.setContentsMargins(0, 0, 0, 0)

    def adopt(self, control: Control, label: str) -> None:
        self.controls[control.name], control.label = control, control.label or label
        control.attach(f"{self.key}.{control.name}", self.runner.on)

    def job(self, name: str, text: str, tip: str, action: Callable[[], object]) -> Button:
        """A button that starts a job, and so waits for the one that is running."""
        isIdle: Need = (lambda: not self.runner.job, _("Wait for the running job, or cancel it."))
        return Button(name, text, tip, action).needing(isIdle)

    def hidingInputs(self, owner: Callable[[], Any]) -> Control:
        """A tick box that is shown while the model or finding has input nodes that can cover it."""
        tip = _("Hide the input nodes, which may cover the result, as their eye icons do.")
        hide = Tick("hide", _("Hide inputs"), tip)
        hide.bound(lambda: sources.inputsAreHidden(owner()), self.logic.hideInputs)
        return hide.shownIf(lambda: _hasModel() and owner() and sources.coveringInputs(owner()))

    def refresh(self) -> None:
        """Update the widgets. Only the page in view is asked to, but at every slider step."""
        for each in self.controls.values():
            each.refresh()
        for controls, widgets in self._rows:
            for widget in widgets:
                widget.setVisible(any(not each.widget.isHidden() for each in controls))

    def wordings(self) -> dict[str, str]:
        """The words for each flag that a control stands for, since the library names flags."""
        named = (each for each in self.controls.values() if each.signal and each.label)
        return {k: v for each in named for k, v in each.wordings(flagOf(each.name)).items()}
