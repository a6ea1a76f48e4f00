"""Frozen values that every stage shares. Positions are LPS millimetres throughout."""

from .arrays import Array, frozen
from .cells import Cells
from .cohort import Cohort, Subject
from .structures import Contour, Mask, Structure, Surface

__all__ = [
    "Array",
    "Cells",
    "Cohort",
    "Contour",
    "Mask",
    "Structure",
    "Subject",
    "Surface",
    "frozen",
]
