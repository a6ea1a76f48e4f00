"""The 3D Slicer module's entry points. As Slicer's --python-script, it runs one batch command."""

from functools import partial
from typing import Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)
from SSMCorrespondenceSlicer import MANUAL, RESOURCES, desktop
from SSMCorrespondenceSlicer.analyses import Analyses
from SSMCorrespondenceSlicer.cohort import SAMPLES
from SSMCorrespondenceSlicer.inputs import Input, Inputs

__all__ = ["Input", "Inputs", "SSMCorrespondenceLogic"]


class SSMCorrespondence(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("SSM Correspondence")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Quantification")]
        parent.dependencies = [
            "Cameras",
            "Colors",
            "Markups",
            "Models",
            "Plots",
            "Segmentations",
            "Sequences",
            "Tables",
        ]
        parent.contributors = []
        parent.helpText = _(
            "Builds a statistical shape model from segmentations, label maps, models or curves, "
            "and shows its mean and modes. To try it, choose a Sample, and click Build shape model "
            "and Play. The {start}manual{end} has three tutorials."
        ).format(start=f'<a href="{MANUAL.as_uri()}">', end="</a>")
        parent.acknowledgementText = _(
            "The method follows Zihua Su, Statistical Shape Modelling: Automatic Shape Model "
            "Building, PhD thesis, University College London, 2011."
        )
        # The base class looks beside this file, where a clone has no resources.
        parent.icon = desktop.icon(RESOURCES / "Icons" / "SSMCorrespondence.png")
        desktop.onStartup(_offerSamples)


def _offerSamples() -> None:
    for study, (title, *_rest) in SAMPLES.items():
        thumbnail = RESOURCES / "Icons" / f"SSMCorrespondence{study.title()}.png"
        desktop.offerSample(title, thumbnail, partial(_loadSample, study))


def _loadSample(study: str) -> None:
    SSMCorrespondenceLogic().useSample(study)
    desktop.openModule()


class SSMCorrespondenceLogic(Analyses, ScriptedLoadableModuleLogic):
    """Everything that the panel does, without the panel. Inputs are nodes or paths.

    from SSMCorrespondence import SSMCorrespondenceLogic

    logic = SSMCorrespondenceLogic()
    model = logic.build(logic.sampleCohort(count=5), points=256)
    print(model.variance_shares[:3])
    shapeNode = logic.showShape([2, 0, -1])
    logic.play(mode=1)
    """


class SSMCorrespondenceWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from SSMCorrespondenceSlicer.panel.panel import Panel

        super().setup()
        self.logic = SSMCorrespondenceLogic()
        self.panel = Panel(self.layout, self.logic)

    def enter(self) -> None:
        """Nodes may have been renamed in another module."""
        self.panel.refresh()

    def exit(self) -> None:
        self.logic.restoreViews()

    def cleanup(self) -> None:
        self.panel.cleanup()


class SSMCorrespondenceFileReader:
    """Opens a .ssm file that is dropped on Slicer, or chosen under Add Data."""

    def __init__(self, parent: Any) -> None:
        self.parent = parent

    def description(self) -> str:
        return _("Shape model")

    def fileType(self) -> str:
        return "SSMCorrespondenceModel"

    def extensions(self) -> list[str]:
        return [_("Shape model") + " (*.ssm)"]

    def load(self, properties: dict[str, Any]) -> bool:
        logic = SSMCorrespondenceLogic()
        try:
            logic.openModel(properties["fileName"])
        except (ValueError, OSError) as error:
            desktop.reportReadError(self.parent, str(error))
            return False
        self.parent.loadedNodes = [logic.results.find("shape").GetID()]
        return True


class SSMCorrespondenceTest(ScriptedLoadableModuleTest):
    """The self-test, behind Slicer's Reload and Test button and its Self Tests module."""

    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def test_sampleCohortGivesAShapeThatMoves(self) -> None:
        self.delayDisplay("Building a model of the sample cohort")
        logic = SSMCorrespondenceLogic()
        model = logic.build(logic.sampleCohort(count=5), points=128)
        self.assertEqual((len(model.members), len(model.mean), model.rank), (5, 128, 4))
        mean = slicer.util.arrayFromModelPoints(logic.showShape()).copy()
        moved = slicer.util.arrayFromModelPoints(logic.showShape([2]))
        self.assertAlmostEqual(((moved - mean) ** 2).sum() / model.variances[0], 4)
        logic.showSubject(model.names[0])
        self.assertTrue(logic.results.state["sourceShown"])
        self.delayDisplay("Test passed")


if __name__ == "__main__":
    from SSMCorrespondenceSlicer.batch import main

    main()
