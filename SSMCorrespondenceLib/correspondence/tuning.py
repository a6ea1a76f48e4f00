"""The tuned constants that curves and surfaces share.

Shapes have unit root-mean-square radius here, so a length is a share of that radius. Costs are
scaled so that a tenth less variance gains about 0.1. Each domain has a `tuning` module of its own.
"""

MOST_GROUPWISE, CORE_SIZE = 100, 80
"""Subjects. A larger cohort optimises a core, whose cost grows with the square of its size."""
MOST_FROZEN_MODES = 80
"""Modes kept for fitting: as many as a core can have."""

CUT_OFF = 0.007**2
"""Variance below which a mode is noise: about a quarter of a voxel on a small structure."""
BLEND_LENGTH_WEIGHT, BLEND_VARIANCE_WEIGHT = 0.85, 0.2
"""Of description length and total variance. The second keeps the largest modes from growing."""
DRIFT = 0.05
"""Length. Thodberg's T: a drift of the average points by this much costs one unit."""
INTENSITY_SCALE = 0.02
"""Length that one standard deviation of intensity counts as."""
DIRECTION_NOISE = 1e-3
"""Variance of unit directions that the meshes' own noise accounts for."""
