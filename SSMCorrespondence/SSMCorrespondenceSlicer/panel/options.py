"""A control for each field of `Options`, in a clinician's words."""

from dataclasses import Field, fields
from typing import Any, NamedTuple

from slicer.i18n import tr as _

from SSMCorrespondenceLib import Options

from .controls import Choice, Control, Number, Text, Tick
from .page import Page


class Wording(NamedTuple):
    """`choices` has the titles of the values that need one."""

    label: str
    tip: str
    choices: dict[str, str] = {}  # noqa: RUF012


METHODS = {
    "blend": _("Description length plus variance"),
    "mem": _("Minimum entropy"),
    "mdl": _("Minimum description length"),
    "trace": _("Total variance"),
    "determinant": _("Volume of the variation"),
    "kernel-mdl": _("Nonlinear description length"),
    "even": _("None: equal spacing"),
    "closest": _("None: closest points"),
    "given": _("None: the points already correspond"),
}
USUAL = {
    "points": Wording(
        _("Points"),
        _("Corresponding points on each subject. More follow finer detail, but slowly."),
    ),
    "alignment": Wording(
        _("Size"),
        _("Whether the modes show differences in size, or in proportions alone."),
        {"similarity": _("Remove"), "rigid": _("Keep")},
    ),
    "mirror": Wording(
        _("Other side"),
        _("Subjects of the other side are found by their stated side, or else by their shape."),
        {"auto": _("Mirror"), "never": _("Never mirror")},
    ),
    "side": Wording(
        _("Mean shows"),
        _("The side of the body that the mean shows. At least one subject's side must be known."),
        {"auto": _("The commoner side"), "left": _("The left"), "right": _("The right")},
    ),
    "orientation": Wording(
        _("Orientation"),
        _("Keep it if all subjects already lie the same way round, so that none is turned."),
        {"keep": _("As scanned")},
    ),
    "ends": Wording(
        _("Outlines are"),
        _("Whether outlines are closed, and whether the ends of open ones correspond."),
        {
            "closed": _("Closed"),
            "fixed": _("Open, with fixed ends"),
            "free": _("Open, with free ends"),
        },
    ),
    "spacing": Wording(
        _("Voxel size"),
        _("In mm, for TIFF and PNG files that do not state their own, such as 0.02, 0.02, 0.05."),
    ),
    "trim": Wording(
        _("Model only the common extent"),
        _("Where scans stop at different levels, model the part that all subjects reach."),
    ),
    "align_each": Wording(
        _("Align each structure by itself"), _("Leave out how a joint was posed in the scanner.")
    ),
    "skip_bad": Wording(
        _("Skip unusable subjects"), _("Go on without subjects that cannot be used, and list them.")
    ),
}
RESEARCH = {
    "method": Wording(_("Objective"), _("What the correspondence minimises."), METHODS),
    "anatomy": Wording(
        _("Anatomy weight"), _("Keeps points on like anatomy. 0 gives the pure objective.")
    ),
    "appearance": Wording(
        _("Appearance weight"), _("The weight of the scans' intensities in the correspondence.")
    ),
    "node_cost": Wording(_("Node cost"), _("Thodberg's cost on drift of the average points.")),
    "curvature_cost": Wording(_("Curvature cost"), _("Thodberg's cost on variance of curvature.")),
    "domain": Wording(
        _("First match"),
        _("How surfaces are matched before the optimisation."),
        {"sphere": _("Through a sphere"), "free": _("By warping")},
    ),
    "optimiser": Wording(
        _("Optimiser"),
        _("The thesis's search is slow, and only for outlines."),
        {"gradient": _("Gradient descent"), "search": _("The thesis's local search")},
    ),
    "master": Wording(_("Fixed subject"), _("A subject whose points stay where they start.")),
    "seed": Wording(_("Random seed"), _("The same seed gives the same model.")),
    "guards": Wording(
        _("Keep points from piling up"), _("Turn this off only to study an objective.")
    ),
}


def addOptions(page: Page, wordings: dict[str, Wording]) -> None:
    options = {each.name: each for each in fields(Options)}
    for name, wording in wordings.items():
        control = _control(options[name], wording)
        page.row("" if isinstance(control, Tick) else wording.label, control)


def _control(option: Field[Any], wording: Wording) -> Control:
    name, default, details = option.name, option.default, option.metadata
    if "choices" in details:
        titles = {"auto": _("Automatic"), **wording.choices}
        offers = {each: titles.get(each, each) for each in details["choices"]}
        return Choice(name, wording.tip, offers, default)
    if "limits" in details:
        return Number(name, wording.tip, default, details["limits"])
    if isinstance(default, bool):
        return Tick(name, wording.label, wording.tip, default)
    return Text(name, wording.tip)
