"""Controls that are views of a stored value: the user's changes go to it, and it is then shown."""

from __future__ import annotations

import csv
import html
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import qt
from slicer.i18n import tr as _

from ..scene import settings

Widget = Any
Need = tuple[Callable[[], object], str]
"""A condition for using a control, and the tooltip while it is not met."""
Offers = Mapping[Any, str] | Callable[[], Mapping[Any, str]]
"""Values with their titles, or a function that gives the present ones."""
Actions = Mapping[str, Callable[[], object]]
Connect = Callable[[Any, Callable[[], object]], None]

_MOST_ROWS = 4
_LARGEST_SPIN = 2**31 - 1


class Control:
    """A widget with a `name`, which is the keyword of the command that it sets, if it sets one.

    Its value is in the parameter node, unless it is `bound` to something else.
    """

    signal: str = ""

    def __init__(self, name: str, widget: Widget, tip: str, default: Any = None) -> None:
        self.name, self.widget, self.tip, self.default = name, widget, tip, default
        self.label, self.stretch = "", 0
        self.isShown: Callable[[], object] = lambda: True
        self.get: Callable[[], Any] | None = None
        self.put: Callable[[Any], object] | None = None
        self._needs: list[Need] = []

    def bound(self, get: Callable[[], Any], put: Callable[[Any], object] | None = None) -> Self:
        self.get, self.put = get, put
        return self

    def needing(self, *needs: Need) -> Self:
        self._needs += needs
        return self

    def shownIf(self, condition: Callable[[], object]) -> Self:
        self.isShown = condition
        return self

    def attach(self, key: str, connect: Connect) -> None:
        self.get = self.get or partial(settings.get, key, self.default)
        self.put = self.put or partial(settings.put, key)
        if self.signal:
            connect(getattr(self.widget, self.signal), lambda: self.set(self.read()))

    @property
    def value(self) -> Any:
        return self.get() if self.get else None

    def set(self, value: Any) -> None:
        if self.put:
            self.put(value)

    def read(self) -> Any:
        """What the widget shows."""

    def show(self, value: Any) -> None:
        """Make the widget show the value."""

    def refresh(self) -> None:
        self.widget.setVisible(shown := bool(self.isShown()))
        if not shown:
            return
        # Text that means the same stays as it was typed.
        if (value := self.value) != self.read():
            self.show(value)
        reason = next((reason for isMet, reason in self._needs if not isMet()), "")
        self.widget.setEnabled(not reason)
        self.widget.setToolTip(richText(reason or self.tip))

    def wordings(self, flag: str) -> dict[str, str]:
        """What to call it in place of the command line's `flag`."""
        return {flag: f'"{self.label}"'}


class Button(Control):
    def __init__(self, name: str, text: str, tip: str, action: Callable[[], object]) -> None:
        super().__init__(name, qt.QPushButton(text), tip)
        self._action, self.stretch = action, 1

    def attach(self, key: str, connect: Connect) -> None:
        connect(self.widget.clicked, self._action)


class Menu(Control):
    """A button with a menu of actions by their titles. A function may give them as it opens."""

    def __init__(
        self, name: str, text: str, tip: str, actions: Actions | Callable[[], Actions]
    ) -> None:
        super().__init__(name, qt.QPushButton(text), tip)
        self._actions, self.menu, self.stretch = actions, qt.QMenu(self.widget), 1
        self.widget.setMenu(self.menu)

    def attach(self, key: str, connect: Connect) -> None:
        def fill() -> None:
            self.menu.clear()
            actions = self._actions() if callable(self._actions) else self._actions
            for title, action in actions.items():
                # A lone & would mark a shortcut.
                connect(self.menu.addAction(title.replace("&", "&&")).triggered, action)

        connect(self.menu.aboutToShow, fill)


class Tick(Control):
    signal = "clicked"

    def __init__(self, name: str, text: str, tip: str, default: bool = False) -> None:
        super().__init__(name, self._widget(text), tip, default)
        self.label = text

    def _widget(self, text: str) -> Widget:
        return qt.QCheckBox(text)

    def read(self) -> bool:
        return self.widget.checked

    def show(self, value: Any) -> None:
        self.widget.setChecked(bool(value))

    def wordings(self, flag: str) -> dict[str, str]:
        unticked = _('"{label}" unticked').format(label=self.label)
        return {**super().wordings(flag), f"--no-{flag[2:]}": unticked}


class Toggle(Tick):
    """A button that stays down."""

    def _widget(self, text: str) -> Widget:
        button = qt.QPushButton(text)
        button.setCheckable(True)
        return button


class Number(Control):
    """With a `default` of None, the number below its limits reads "Automatic"."""

    signal = "valueChanged"

    def __init__(
        self, name: str, tip: str, default: Any, limits: Sequence[Any], suffix: str = ""
    ) -> None:
        spin = qt.QDoubleSpinBox() if isinstance(default, float) else qt.QSpinBox()
        super().__init__(name, spin, tip, default)
        spin.setRange(limits[0] - (default is None), min(limits[1], _LARGEST_SPIN))
        spin.setSpecialValueText(_("Automatic") * (default is None))
        spin.setSuffix(suffix)
        spin.setKeyboardTracking(False)

    def read(self) -> Any:
        isAutomatic = self.default is None and self.widget.value == self.widget.minimum
        return None if isAutomatic else self.widget.value

    def show(self, value: Any) -> None:
        self.widget.setValue(self.widget.minimum if value is None else value)


class Text(Control):
    signal = "textChanged"

    def __init__(self, name: str, tip: str, hint: str = "") -> None:
        super().__init__(name, qt.QLineEdit(), tip, "")
        self.widget.setPlaceholderText(hint)
        self.stretch = 1

    def read(self) -> Any:
        return self.widget.text.strip()

    def show(self, value: Any) -> None:
        self.widget.setText(str(value))


class Names(Text):
    """A list, typed with commas between. A name that has a comma goes in double quotes."""

    @property
    def value(self) -> list[str]:
        return list(map(str, super().value or ()))

    def read(self) -> list[str]:
        cells = next(csv.reader([self.widget.text], skipinitialspace=True))
        return [cell.strip() for cell in cells if cell.strip()]

    def show(self, value: Any) -> None:
        csv.writer(line := io.StringIO(), lineterminator="").writerow(value)
        self.widget.setText(line.getvalue())


class Lines(Control):
    """Several lines of plain text. Given a function that supplies them, they cannot be edited."""

    signal = "textChanged"

    def __init__(
        self, name: str, tip: str, rows: int, text: Callable[[], str] | None = None, hint: str = ""
    ) -> None:
        super().__init__(name, qt.QPlainTextEdit(), tip, "")
        self.widget.setReadOnly(bool(text))
        self.widget.setPlaceholderText(hint)
        self.widget.setFixedHeight(rowsHigh(self.widget, rows))
        self.get, self.stretch = text, 1

    def read(self) -> str:
        return self.widget.plainText

    def show(self, value: Any) -> None:
        self.widget.setPlainText(value)


class Offering(Control):
    """A list of values, which may change with the scene."""

    def __init__(self, name: str, widget: Widget, tip: str, offers: Offers, default: Any) -> None:
        super().__init__(name, widget, tip, default)
        self._offers, self.stretch = offers, 2
        self._rows: list[tuple[Any, str]] = []

    @property
    def offers(self) -> Mapping[Any, str]:
        return self._offers() if callable(self._offers) else self._offers

    def refresh(self) -> None:
        if self.isShown() and (rows := list(self.offers.items())) != self._rows:
            self._rows = rows
            self.widget.clear()
            self.widget.addItems([title for _value, title in rows])
            self.refilled()
        super().refresh()

    def refilled(self) -> None:
        """The rows are new."""


class Choice(Offering):
    """A combo box whose rows stand for values. If the stored one is not offered, the first is."""

    signal = "activated"

    def __init__(self, name: str, tip: str, offers: Offers, default: Any = None) -> None:
        super().__init__(name, qt.QComboBox(), tip, offers, default)
        # A long name must not widen the panel.
        self.widget.setSizeAdjustPolicy(qt.QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.widget.setMinimumContentsLength(6)

    @property
    def value(self) -> Any:
        stored, offered = super().value, list(self.offers)
        return stored if stored in offered else next(iter(offered), None)

    def read(self) -> Any:
        return self._rows[self.widget.currentIndex][0] if self._rows else None

    def show(self, value: Any) -> None:
        self.widget.setCurrentIndex([each for each, _title in self._rows].index(value))

    def wordings(self, flag: str) -> dict[str, str]:
        fixed = {} if callable(self._offers) else self._offers
        values = {f"{flag} {value}": f'"{self.label}: {title}"' for value, title in fixed.items()}
        return values | super().wordings(flag)


class Ticks(Offering):
    """A list with a tick box for each value. Its own value is the list of those that are ticked."""

    signal = "itemChanged"

    def __init__(self, name: str, tip: str, offers: Offers, default: Iterable[Any] = ()) -> None:
        super().__init__(name, qt.QListWidget(), tip, offers, list(default))
        self.refilled()

    @property
    def value(self) -> list[Any]:
        stored = super().value
        return [each for each in self.offers if each in stored]

    def read(self) -> list[Any]:
        rows = enumerate(self._rows)
        return [
            e for row, (e, _title) in rows if self.widget.item(row).checkState() == qt.Qt.Checked
        ]

    def show(self, value: Any) -> None:
        for row, (each, _title) in enumerate(self._rows):
            self.widget.item(row).setCheckState(checkState(each in value))

    def refilled(self) -> None:
        self.widget.setFixedHeight(rowsHigh(self.widget, min(max(len(self._rows), 1), _MOST_ROWS)))
        self.show(())


def checkState(ticked: object) -> Any:
    return qt.Qt.Checked if ticked else qt.Qt.Unchecked


def rowsHigh(widget: Widget, rows: int) -> int:
    """The pixels that so many lines of a widget's text take, with its frame."""
    return rows * (widget.fontMetrics().height() + 3) + 8


def richText(text: str) -> str:
    """A tooltip wraps only as rich text, in which a subject's name must stay a name."""
    return f"<p>{html.escape(text, quote=False)}</p>" if text else ""
