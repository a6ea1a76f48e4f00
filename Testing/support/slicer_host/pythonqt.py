"""Slicer's `qt` module, played by PyQt5 behind PythonQt's rules.

PythonQt gives a Qt property as a value, so calling it fails; it sets a property by assignment,
and refuses any other new attribute, keyword arguments and PyQt's own additions. Each wrapper here
does the same, by the object's QMetaObject.
"""

import inspect
import types

from PyQt5 import QtCore, QtGui, QtWidgets, sip, uic

_PYQT_ONLY = {"findChild", "findChildren", "pyqtConfigure"}


class Wrapper:
    def __init__(self, real):
        object.__setattr__(self, "real", real)

    def _property(self, name):
        if not isinstance(self.real, QtCore.QObject):
            return None
        meta = self.real.metaObject()
        index = meta.indexOfProperty("objectName" if name == "name" else name)
        return meta.property(index) if index >= 0 else None

    def __getattr__(self, name):
        if found := self._property(name):
            return wrap(found.read(self.real))
        if name in _PYQT_ONLY:
            raise AttributeError(f"PythonQt has no {name}")
        member = getattr(self.real, name)
        if isinstance(member, QtCore.pyqtBoundSignal):
            return Signal(member)
        return _method(member) if callable(member) else member

    def __setattr__(self, name, value):
        found = self._property(name)
        if not (found and found.isWritable() and found.write(self.real, unwrap(value))):
            raise AttributeError(f"{type(self.real).__name__} has no writable property {name!r}")

    def connect(self, signature, slot):
        getattr(self, signature.partition("(")[0]).connect(slot)

    def __bool__(self):
        """An empty layout is false, which hides it from `slicer.util.childWidgetVariables`."""
        return not (isinstance(self.real, QtWidgets.QLayout) and self.real.isEmpty())

    def __eq__(self, other):
        return self.real is unwrap(other)

    def __hash__(self):
        return id(self.real)


class Signal:
    """Gives a slot as many arguments as it can take, so `clicked` fills a default with False."""

    def __init__(self, real):
        self._real = real

    def connect(self, slot):
        parameters = inspect.signature(slot).parameters.values()
        takes = None if any(p.kind is p.VAR_POSITIONAL for p in parameters) else len(parameters)
        self._real.connect(lambda *values: slot(*map(wrap, values[:takes])))


class Class:
    def __init__(self, real):
        self._real = real

    def __call__(self, *arguments):
        return _method(self._real)(*arguments)

    def __getattr__(self, name):
        member = getattr(self._real, name)
        return _method(member) if inspect.isbuiltin(member) else member


def _method(real):
    def call(*arguments):
        for argument in arguments:
            if type(argument).__module__ in ("numpy", "pathlib"):
                raise ValueError(f"PythonQt finds no overload for a {type(argument).__name__}")
        return wrap(real(*map(unwrap, arguments)))

    return call


def wrap(value):
    if isinstance(value, list):
        return [wrap(each) for each in value]
    isFlags = hasattr(value, "__int__")
    return Wrapper(value) if isinstance(value, sip.simplewrapper) and not isFlags else value


def unwrap(value):
    return value.real if isinstance(value, Wrapper) else value


class ctkCollapsibleButton(QtWidgets.QWidget):
    """CTK's titled container, with the two properties that the panel uses, and as tall."""

    contentsCollapsed = QtCore.pyqtSignal(bool)

    def __init__(self, parent=None):
        super().__init__(parent)
        self._collapsed, self._title = False, ""
        self._header = QtWidgets.QPushButton(self)
        self._header.setStyleSheet("text-align: left; padding: 7px 6px")
        self._header.clicked.connect(lambda: self.setCollapsed(not self._collapsed))
        self.setContentsMargins(0, self._header.sizeHint().height(), 0, 0)

    def setText(self, text):
        self._title = text
        self._header.setText(("▸  " if self._collapsed else "▾  ") + text)

    def setCollapsed(self, collapsed):
        self._collapsed = collapsed
        self.setText(self._title)
        height = self._header.sizeHint().height()
        self.setMaximumHeight(height if collapsed else QtWidgets.QWIDGETSIZE_MAX)
        self.setMinimumHeight(height if collapsed else 0)
        self.contentsCollapsed.emit(collapsed)

    def resizeEvent(self, event):
        self._header.setGeometry(0, 0, self.width(), self._header.sizeHint().height())

    text = QtCore.pyqtProperty(str, lambda self: self._title, setText)
    collapsed = QtCore.pyqtProperty(bool, lambda self: self._collapsed, setCollapsed)


class QUiLoader:
    def load(self, file):
        return wrap(uic.loadUi(file.fileName()))


def modules():
    """By name, what to put in `sys.modules`."""
    qt = types.ModuleType("qt")
    for package in (QtCore, QtGui, QtWidgets):
        for name, member in vars(package).items():
            if name.startswith("Q") and isinstance(member, type):
                setattr(qt, name, Class(member))
    qt.QUiLoader = QUiLoader
    ctk = types.ModuleType("ctk")
    ctk.ctkCollapsibleButton = Class(ctkCollapsibleButton)
    return {"qt": qt, "ctk": ctk}
