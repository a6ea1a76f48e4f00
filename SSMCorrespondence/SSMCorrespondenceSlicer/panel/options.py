"""A control for each field of `Options`, made from the field's type and metadata."""

import html
from collections.abc import Collection
from dataclasses import Field, fields
from typing import Any

import qt
from slicer.i18n import tr as _

from SSMCorrespondenceLib import Options

from .section import Widget

_LARGEST_SPIN = 2**31 - 1


class OptionsForm:
    """Fills a QFormLayout. A field whose default is None gets an "automatic" setting."""

    def __init__(self, form: Widget, without: Collection[str] = ()) -> None:
        self._fields = [option for option in fields(Options) if option.name not in without]
        self.controls = {option.name: _control(option) for option in self._fields}
        for option in self._fields:
            control = self.controls[option.name]
            control.setToolTip(f"<p>{html.escape(option.metadata['about'])}</p>")
            form.addRow(option.name.replace("_", " ").capitalize() + ":", control)

    def values(self) -> dict[str, Any]:
        return {option.name: _read(option, self.controls[option.name]) for option in self._fields}


def _kind(option: Field[Any]) -> Any:
    if "choices" in option.metadata:
        return "choice"
    return option.metadata.get("kind", type(option.default))


def _control(option: Field[Any]) -> Widget:
    kind, automatic = _kind(option), option.default is None
    if kind == "choice":
        box = qt.QComboBox()
        box.addItems([_("automatic")] * automatic + list(option.metadata["choices"]))
        box.setCurrentIndex(max(box.findText(str(option.default)), 0))
        return box
    if kind in (int, float):
        low, high = option.metadata.get("limits", (0, _LARGEST_SPIN))
        spin = qt.QSpinBox() if kind is int else qt.QDoubleSpinBox()
        spin.setRange(low - automatic, min(high, _LARGEST_SPIN))
        spin.setSpecialValueText(_("automatic") * automatic)
        spin.setValue(spin.minimum if automatic else option.default)
        return spin
    if kind is bool:
        tick = qt.QCheckBox()
        tick.setChecked(option.default)
        return tick
    return qt.QLineEdit()


def _read(option: Field[Any], control: Widget) -> Any:
    kind, automatic = _kind(option), option.default is None
    if kind == "choice":
        return None if automatic and not control.currentIndex else control.currentText
    if kind in (int, float):
        return None if automatic and control.value == control.minimum else control.value
    return control.checked if kind is bool else control.text.strip() or option.default
