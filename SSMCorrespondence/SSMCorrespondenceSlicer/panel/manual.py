"""A window for the manual, which is installed with the module and so needs no network."""

from typing import Any

import qt
from slicer.i18n import tr as _

from .. import MANUAL


class Manual:
    def __init__(self) -> None:
        self.widget, self.browser, back = qt.QWidget(), qt.QTextBrowser(), qt.QPushButton(_("Back"))
        self.widget.setWindowTitle(_("SSM Correspondence manual"))
        self.widget.resize(1200, 700)
        column = qt.QVBoxLayout(self.widget)
        column.addLayout(row := qt.QHBoxLayout())
        row.addWidget(back)
        row.addStretch(1)
        column.addWidget(self.browser)
        self.browser.setOpenExternalLinks(True)
        self.browser.backwardAvailable.connect(lambda available: back.setEnabled(available))
        back.clicked.connect(lambda *signalled: self.browser.backward())
        self.browser.sourceChanged.connect(self._goToHeading)
        self.browser.setSource(qt.QUrl.fromLocalFile(str(MANUAL)))
        self.widget.show()

    def _goToHeading(self, url: Any) -> None:
        """Qt gives the headings of Markdown no anchors, so a link to one would stop at the top."""
        wanted, position = url.toString().partition("#")[2], 0
        for line in self.browser.plainText.split("\n") if wanted else ():
            if (
                "".join(e for e in line.lower().replace(" ", "-") if e.isalnum() or e == "-")
                == wanted
            ):
                cursor, bar = self.browser.textCursor(), self.browser.verticalScrollBar()
                cursor.setPosition(position)
                # Coming from below, the view stops with the heading at its top.
                bar.setValue(bar.maximum)
                self.browser.setTextCursor(cursor)
                return
            position += len(line) + 1
