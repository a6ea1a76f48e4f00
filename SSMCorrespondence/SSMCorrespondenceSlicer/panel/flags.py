"""The control that stands for each flag, since the library's messages name options by flag."""

from slicer.i18n import tr as _

from SSMCorrespondenceLib.frontend import replace_flags

_CONTROLS = {
    "--alignment": _("Advanced > Alignment"),
    "--block": _("Options > Repeats"),
    "--categorical": _("Options > Variable is"),
    "--continuous": _("Options > Variable is"),
    "--ends": _("Advanced > Ends"),
    "--from": _('"Made on"'),
    "--group": _("Options > Only groups"),
    "--images": _("Inputs > Scans"),
    "--independent": _("Options > Repeats: None"),
    "--mirror": _("Advanced > Mirror"),
    "--orientation": _("Advanced > Orientation"),
    "--separate": _("Separate"),
    "--side": _("Advanced > Side"),
    "--skip-missing": _("Options > Skip subjects with empty cells"),
    "--table": _("Table"),
}


def withControlNames(text: str) -> str:
    return replace_flags(text, _CONTROLS)
