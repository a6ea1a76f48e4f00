"""Procrustes alignment, PCA, the immutable model and its file."""

from ..shapes.member import Member
from .file import load_model
from .shape_model import ShapeModel

__all__ = ["Member", "ShapeModel", "load_model"]
