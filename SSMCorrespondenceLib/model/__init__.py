"""Procrustes alignment, PCA, the immutable model and its file."""

from .file import load_model
from .shape_model import ShapeModel
from .training import Member

__all__ = ["Member", "ShapeModel", "load_model"]
