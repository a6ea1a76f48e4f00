"""The Slicer side of SSMCorrespondence: scene nodes, the child process and the panel.

All computation is in the library, which is used only through its top level and its modules
`viewing` and `frontend`. Names here follow Slicer's camelCase.
"""

import sys
from pathlib import Path

_MODULE_FOLDER = Path(__file__).resolve().parents[1]

HOME = (
    _MODULE_FOLDER if (_MODULE_FOLDER / "SSMCorrespondenceLib").is_dir() else _MODULE_FOLDER.parent
)
"""The folder with the library, resources and manual: the module's own, or in a clone its parent."""

RESOURCES = HOME / "Resources"
MANUAL = HOME / "docs" / "slicer.md"

# Slicer puts only the module's own folder on the path. The library here must win over any other
# release of it that pip has installed.
sys.path[:] = [str(HOME), *(each for each in sys.path if each != str(HOME))]
