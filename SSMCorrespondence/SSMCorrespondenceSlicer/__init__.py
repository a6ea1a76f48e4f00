"""The Slicer side of SSMCorrespondence: scene nodes, the child process and the panel.

It holds no numerics, and follows Slicer's camelCase.
"""

import sys
from pathlib import Path

_MODULE_FOLDER = Path(__file__).resolve().parents[1]

HOME = (
    _MODULE_FOLDER if (_MODULE_FOLDER / "SSMCorrespondenceLib").is_dir() else _MODULE_FOLDER.parent
)
"""Holds the library and the resources: the module's folder once installed, else its parent."""

RESOURCES = HOME / "Resources"

# Slicer puts only the module's own folder on the path. The library here must win over any other
# release of it that pip has installed.
if str(HOME) not in sys.path:
    sys.path.insert(0, str(HOME))
