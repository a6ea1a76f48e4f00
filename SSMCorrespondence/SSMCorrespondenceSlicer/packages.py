"""The packages that Slicer does not ship, which are offered when a feature first needs one."""

from collections.abc import Iterable

from slicer.i18n import tr as _

from SSMCorrespondenceLib.frontend import Problem

_REQUIREMENTS = {
    "charset-normalizer": "charset-normalizer>=3.3",
    "h5py": "h5py>=3.11",
    "highdicom": "highdicom>=0.27",
    "Jinja2": "Jinja2>=3.1",
    "nibabel": "nibabel>=5.2",
    "openpyxl": "openpyxl>=3.1",
    "pillow": "pillow>=11",
    "plotly": "plotly>=6",
    "pydicom": "pydicom>=3.0",
}

FOR_REPORTS = (_REQUIREMENTS["plotly"], _REQUIREMENTS["Jinja2"])
NO_REPORT = _("The report needs plotly and Jinja2. Everything else works without them.")


def neededFor(problems: Iterable[Problem]) -> list[str]:
    """The requirements that would solve these problems. Only those listed here are installed."""
    missing = {problem.package for problem in problems}
    return [requirement for name, requirement in _REQUIREMENTS.items() if name in missing]
