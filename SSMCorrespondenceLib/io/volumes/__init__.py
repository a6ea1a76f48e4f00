"""Label volumes, scans and 2D images, with their place in the patient."""

from .reader import read_volume
from .volume import Volume

__all__ = ["Volume", "read_volume"]
