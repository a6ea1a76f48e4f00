"""Type names that the whole Slicer side shares."""

from os import PathLike
from typing import Any

Node = Any
"""A node of the MRML scene."""

PathName = str | PathLike[str]
