"""The command line's messages, with the panel's controls in the place of its flags."""

from slicer.i18n import tr as _

from SSMCorrespondenceLib.frontend import replace_flags

_CONTROLS = {
    "--block": _("Options > Repeats"),
    "--categorical": _("Options > Variable is"),
    "--continuous": _("Options > Variable is"),
    "--ends": _("Advanced > Ends"),
    "--from": _('"Made on"'),
    "--group": _("Options > Only groups"),
    "--images": _("Inputs > Scans"),
    "--independent": _("Options > Repeats: None"),
    "--separate": _("Separate"),
    "--skip-missing": _("Options > Skip subjects with empty cells"),
    "--table": _("Table"),
}


def withControlNames(text: str) -> str:
    return replace_flags(text, _CONTROLS)
