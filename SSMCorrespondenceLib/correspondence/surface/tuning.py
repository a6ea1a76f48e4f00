"""The tuned constants of correspondence on surfaces: one set for every cohort.

Shapes have unit root-mean-square radius here. A spacing is the usual distance between neighbouring
points. Weights are beside the objective, in which a tenth less variance gains about 0.1.
"""

from ..descent import Descent
from ..template import Level

# The start

WORKING_POINTS = (1024, 4096)
"""Points that are optimised. Fewer cannot follow thin parts, and more only add time."""
SPHERE_POINTS = 400
"""Points of the coarse stage on spheres, which only has to bring the subjects near each other."""
MOST_STRETCH = 3.0
"""Mean stretch (1 is none) beyond which rotating two spheres no longer lines anatomy up."""
STRETCH_ALLOWANCE = 1.5
"""Times that limit for the other subjects, so that one odd subject does not decide the domain."""
MOST_CONFORMAL_STRETCH = 15
"""Times that limit for the conformal map. Beyond it, equalising is slow and then fails."""
ANGLE_WEIGHT = 0.15
"""Of angle distortion beside area distortion on the sphere: enough to prevent slivers."""
MOST_EQUALISING_STEPS, LEAST_EQUALISING_GAIN = 100, 0.03
"""Gauss-Newton steps, and energy gained by a full one. The optimiser corrects the remainder."""
MOST_FOLDED = 0.002
"""Share of triangles. More folds than this mean clefts that the points cannot follow."""

# Non-rigid registration. Lengths are shares of the square root of the template's area.

REGISTRATION_REACHES = (0.5, 0.02, 20)
"""How far a match pulls its neighbours in the first and last round, and the number of rounds."""
AFFINE_REACH = 0.15
"""Down to this reach an affine map is fitted first, so that proportions cost no bending."""
AFFINE_RIDGE = 0.003
"""Per point. It keeps the affine map from flattening a thin shape or turning it over."""
MATCHING_NORMAL_SCALE, PROJECTING_NORMAL_SCALE = 0.06, 0.02
"""Length that a radian between normals counts as. It tells the two faces of a thin part apart."""
MATCHES_AT_UNIT_REACH, LEAST_MATCHES, LEAST_TARGETS = 25, 200, 1500
"""Points matched in a round, and sampled on the subject. A stiff template needs only a few."""
PART_SEPARATION = 10.0
"""Length between different parts when matching: more than any distance within a shape."""

# The cost

DIRECTION_WEIGHT, MOST_DIRECTION_WEIGHT, DETAIL_WEIGHT = 4.4, 0.8, 1.7
"""Of the anatomy term, each times the squared reliability; see docs/method.md."""
SALIENCE_POWER = 1.3
"""A point's weight is this power of its squared curvature, so that ridges and tips count most."""
SHEAR_WEIGHT, RESIZE_WEIGHT = 0.3, 0.2
"""Of the strain. Resizing costs less, since parts truly differ in size between subjects."""
RELIABLE_STRAIN_WEIGHT = 35
"""Added to 1, times the reliability to the fourth. It carries sharp features to flat places."""
BOUNDARY_WEIGHT, BOUNDARY_INSET, BOUNDARY_REACH = 10.0, 0.4, 3
"""Boundary points are held that many spacings inside the boundary, from up to so many away."""
LANDMARK_WEIGHT, LANDMARK_REACH = 500.0, 2.0
"""Of a landmark's pull, and the spacings within which points follow it without shearing."""
COVERAGE_WEIGHT = 80
"""Of the coverage potential: enough to outweigh the strain of reaching into a bump."""
BARE_DISTANCE, MOST_BARE = 1.4, 0.01
"""A subject is badly covered if over that share of it is so many spacings from any point."""
COVERAGE_BLURS = 8
"""Rounds of averaging, which let the potential reach the points around a bare place."""
MOST_BADLY_COVERED = 0.25
"""Share of subjects. With fewer, the usual levels suffice and the optional ones are skipped."""

# The descent

KERNEL_COUNTS = (12, 48, 192)
"""Smoothing kernels over the shape at each fineness. Each size is half as wide as the last."""
_COVERING = (Level(3, 10, 0.2, optional=True),) * 10
COARSE = Descent((Level(0, 20, 0.5), Level(1, 30, 0.3), Level(2, 30, 0.3), Level(3, 30, 0.3)), 1e-3)
"""Broad moves first, under a soft barrier that lets folds of the start work themselves out."""
FINE = Descent(
    (Level(2, 30, 0.2), Level(3, 25, 0.2), *_COVERING, Level(3, 15, 0.1), Level(3, 25, 0.05)), 1e-3
)
"""Ends with a hard barrier, so that no fold is left."""
FITTING = Descent(
    (Level(0, 10, 0.3), Level(2, 20, 0.2), Level(3, 20, 0.2), *_COVERING, Level(3, 15, 0.05)), 3e-3
)
"""Shorter, since the mean does not move."""

# Resampling and checks

UNTANGLING_ATTEMPTS = ((2, 0.2), (3, 0.05), (5, 0.3), (5, 0.03))
"""Rings of points round a fold that may move, and the barrier's softness. The least comes first."""
BOUNDARY_RELAXATION = (3, 0.3)
"""The same, for drawing a registered template back from the subject's boundary."""
RELAXATION_ITERATIONS, MOST_LIFTING_ROUNDS = 20, 40
"""Limits on the work for one fold. A subject that keeps a fold is flagged."""
NORMAL_AGREEMENT = 0.1
"""Radians. Normals this close to the usual ones agree, however uniform the cohort."""
MISFIT_RATIO, MISFIT_DEVIATIONS = 3, 4
"""A subject matches poorly beyond both: times the median variance, and median deviations."""
MOST_EXEMPLARS = 200
"""Members that a new subject is compared with, to find an earlier scan of the same person."""
