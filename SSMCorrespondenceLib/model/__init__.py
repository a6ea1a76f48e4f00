"""Procrustes alignment, PCA, the immutable model and its file."""

from ..shapes.member import Member
from .shape_model import ShapeModel, load_model

__all__ = ["Member", "ShapeModel", "load_model"]
