"""Shows the model's plots and tables."""

from slicer.i18n import tr as _

from ..scene import figures
from ..scene.results import Results
from .section import Section


class EvaluateSection(Section):
    design = "Evaluate"

    def setup(self) -> None:
        self._figures: dict[str, str] = {}
        self.on(self.ui.plotButton.clicked, lambda: self.logic.showPlot(self._chosen()))
        self.on(self.ui.tableButton.clicked, lambda: self.logic.showTable(self._chosen()))
        self.on(self.ui.figureBox.activated, self._showChosen)

    def refresh(self, results: Results | None) -> None:
        available = figures.available(results) if results else {}
        if available != self._figures:
            self._figures = available
            self.ui.figureBox.clear()
            self.ui.figureBox.addItems(list(available.values()))
        some = available, _("The model holds no subjects.")
        self.allow(self.ui.tableButton, some)
        self.allow(
            self.ui.plotButton,
            some,
            (self._hasPlot(), _("These values are only available as a table.")),
        )

    def _chosen(self) -> str:
        return list(self._figures)[self.ui.figureBox.currentIndex]

    def _hasPlot(self) -> bool:
        return bool(self._figures and self.logic.results.find(f"chart.{self._chosen()}"))

    def _showChosen(self) -> None:
        show = self.logic.showPlot if self._hasPlot() else self.logic.showTable
        show(self._chosen())
