"""What the last axis of a landmark's values holds, on curves and surfaces alike."""

POSITION = slice(0, 3)
DIRECTION = slice(3, 6)
"""A surface's outward normal, or a curve's tangent, lightly smoothed."""
DETAIL = slice(6, 9)
"""The direction less its broad trend, which marks ridges, tips and notches."""
VECTORS = (POSITION, DIRECTION, DETAIL)
"""These turn with the shape. The channels after them are scalars that belong to the domain."""
