"""The host is only worth having if it refuses what Slicer's PythonQt refuses."""

from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def qt(host):
    import qt

    return qt


def test_properties_are_values(qt):
    spin = qt.QSpinBox()
    spin.value, spin.enabled = 3, False
    assert (spin.value, spin.real.isEnabled()) == (3, False)
    with pytest.raises(TypeError):
        spin.value()
    with pytest.raises(TypeError):
        qt.QComboBox().count()


def test_what_only_pyqt_accepts_is_refused(qt):
    with pytest.raises(AttributeError):
        qt.QPushButton().foo = 1
    with pytest.raises(AttributeError):
        qt.QWidget().findChild(qt.QLabel)
    with pytest.raises(TypeError):
        qt.QLabel(text="keyword")
    for foreign in (np.float32(1), Path()):
        with pytest.raises(ValueError, match="overload"):
            qt.QLabel().setProperty("text", foreign)


def test_clicked_fills_a_default_argument(qt):
    heard, button = [], qt.QPushButton()
    button.clicked.connect(lambda value="default": heard.append(value))
    button.connect("clicked()", lambda: heard.append("plain"))
    button.click()
    assert heard == [False, "plain"]
