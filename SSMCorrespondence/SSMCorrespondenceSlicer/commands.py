"""The table of commands: what each takes, what it gives, and how its result is shown.

The logic, the scene and the batch line all read this table.
"""

from dataclasses import dataclass
from enum import Enum, auto

from slicer.i18n import tr as _


class Output(Enum):
    """What a command leaves behind."""

    NOTHING = auto()
    FILES = auto()
    """Files that are not shown in the scene, such as an export."""
    MODEL = auto()
    """A shape model, which replaces the one in the scene."""
    FINDING = auto()
    """A folder with a result.json, which the scene keeps as a `Finding`."""


@dataclass(frozen=True)
class CurvePlot:
    """Column `y` against column `x` of the result's file `table`.csv."""

    table: str
    x: str
    y: str
    yTitle: str


@dataclass(frozen=True)
class ScorePlot:
    """The subjects of the result's scores.csv among the model's own, on the first two modes."""


@dataclass(frozen=True)
class MethodPlots:
    """A plot for each measure in the result's curves.csv, with a line for each method."""


@dataclass(frozen=True)
class Command:
    """One row of the table. The defaults describe an analysis of the scene's model.

    Attributes:
        title: the name of its finding, in the scene and in the panel.
        takesModel: whether its first argument is a model.
        outlivesModel: whether its finding stays in the scene when the model is replaced.
        inSubjectSpace: whether its meshes lie on their subjects, and not in the model's frame.
        givesSubjects: whether it brings new subjects into correspondence, for `carry` to reach.
        scanArgument: the argument that names the scans, if its result is segmentations of them.
        tableBeneath: the CSV file, without its suffix, to show beneath the 3D view.
        plots: the plots to make of its CSV files.
    """

    title: str = ""
    output: Output = Output.FINDING
    takesModel: bool = True
    outlivesModel: bool = False
    inSubjectSpace: bool = False
    givesSubjects: bool = False
    scanArgument: str | None = None
    tableBeneath: str | None = None
    plots: tuple[CurvePlot | ScorePlot | MethodPlots, ...] = ()


COMMANDS = {
    "check": Command(output=Output.NOTHING, takesModel=False),
    "build": Command(output=Output.MODEL, takesModel=False),
    "demo": Command(output=Output.MODEL, takesModel=False),
    "import": Command(output=Output.MODEL, takesModel=False),
    "remodel": Command(output=Output.MODEL),
    "export": Command(output=Output.FILES),
    "instance": Command(output=Output.FILES),
    "report": Command(output=Output.FILES),
    "fit": Command(
        _("Fitted subjects"),
        inSubjectSpace=True,
        givesSubjects=True,
        tableBeneath="subjects",
        plots=(ScorePlot(),),
    ),
    "complete": Command(
        _("Completed shapes"), inSubjectSpace=True, givesSubjects=True, tableBeneath="subjects"
    ),
    "suggest": Command(output=Output.NOTHING),
    "carry": Command(_("Carried marks"), inSubjectSpace=True),
    "map": Command(_("Subject maps"), tableBeneath="indices"),
    "measure": Command(_("Measures"), tableBeneath="measures"),
    "test": Command(_("Group test")),
    "classify": Command(_("Classifier")),
    "predict": Command(_("Predictions"), takesModel=False, tableBeneath="predictions"),
    "segment": Command(_("Segmented scans"), scanArgument="images"),
    "validate": Command(
        _("Cross-validation"),
        takesModel=False,
        outlivesModel=True,
        plots=(CurvePlot("generalisation", "modes", "mm", _("Distance of unseen subjects")),),
    ),
    "compare": Command(
        _("Method comparison"), takesModel=False, outlivesModel=True, plots=(MethodPlots(),)
    ),
    "replicate": Command(_("Replication"), takesModel=False, outlivesModel=True),
}
"""By the command line's name for each. Saved scenes hold these names."""
