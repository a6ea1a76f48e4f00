"""The tuned constants of correspondence on surfaces: one set for every cohort.

Shapes have unit root-mean-square radius here. A spacing is the usual distance between neighbouring
points. Weights are beside the objective, in which a tenth less variance gains about 0.1.
"""

from ..descent import Descent
from ..template import Level

# The start

WORKING_POINTS = (1024, 4096)
"""Points that are optimised. Fewer cannot follow thin parts, and more only add time."""
TOUCHING_POINTS = 3072
"""The default for structures that touch, whose walls and horns are thin beside their area."""
SPACING_PER_THICKNESS, MOST_POINTS_FACTOR = 0.55, 3
"""By default, points are added until their spacing is that share of twice the volume over the area,
up to so many times the usual number. Wider triangles cut a few percent off the volume."""
SMALL_PIECE_POWER = 0.15
"""A piece's spacing goes with this power of its area, so that a small one is still described."""
CURVATURE_REACH, LEAST_RELATIVE_SPACING = 1.5, 0.55
"""Edge lengths: a tighter radius of curvature draws welded points closer, down to that share."""
SPHERE_POINTS = 400
"""Points of the coarse stage on spheres, which only has to bring the subjects near each other."""
SPHERE_EDGE, SPHERE_NORMAL_EDGES = 0.05, 2.5
"""The least edge of a mesh that is mapped, over the root of its area, and the edges that a radian
between normals counts as. About 400 vertices are left."""
LEAST_AREA_KEPT = 0.93
"""A mesh that would lose more of its area that way keeps all its vertices."""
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

# The warp. Lengths are shares of the square root of the template's area.

WARP_KERNELS = (12, 48, 192, 768, 3072)
"""Kernels in each level. A template takes those levels that leave it three vertices a kernel."""
KERNEL_OVERLAP = 3.0
"""A kernel's radius over the widest gap to a centre. Less leaves ripples, and more only costs."""
WARP_ROUNDS, QUICK_WARP_ROUNDS = (2, 3, 3, 3, 3, 1, 3), (1, 2, 2, 2, 2, 1, 2)
"""Rounds of matching: for the affine map, each level, and then along the mesh. The quick ones serve
where points go on to slide on the subject's own mesh."""
WARP_STIFFNESS = 0.00036
"""A squared coefficient's cost beside the mean squared gap, over the root of its level's size."""
TOUCHING_STIFFNESS = 8
"""Times that, for structures that touch. A softer warp tangles a cavity that has nearly closed."""
SOLVER_STEPS = 6
"""Of conjugate gradients. The next round's matches change the problem more than further steps."""
MATCHING_NORMAL_SCALE, PROJECTING_NORMAL_SCALE = 0.035, 0.02
"""Length that a radian between normals counts as. It tells the two faces of a thin part apart."""
MATCHES_PER_KERNEL, LEAST_MATCHES = 6, 600
"""Points of each shape that are matched in a round. Broad kernels need only a few."""
MATCHING_SLACK = 0.5
"""Share by which a match may be further than the nearest. It saves time and costs no accuracy."""
OUTLIER_GAPS, INTRICATE_OUTLIER_GAPS = 10.0, 2.3
"""Times the median gap, at which a match counts a quarter. Horns and tumours must be followed."""
MATCH_DRAG = 0.02
"""Weight of a gap along the surface beside one across it, so that the template can slide."""
OPENING_PULL, LANDMARK_PULL = 3.0, 1.0
"""Of a boundary point beside other points, and of the landmarks together beside all the matches."""

# The consensus. A spacing is that of the working points.

VOTERS, SIMPLE_VOTERS = (15, 768), (7, 48)
"""Subjects that vote, and the finest level of their warps: if unrepaired, and for a plain solid."""
VOTING_STEP, MOST_VOTING_CELLS, VOTING_BLUR = 0.4, 3e6, 0.75
"""The grid's step in spacings, its size at most, and the blur in steps that closes small holes."""
SOLID_LEVEL = 0.26
"""Share of a place that must be filled. It is low so that plates thinner than the blur survive."""
DIVIDING_STEP, LEAST_STEPS_ACROSS, DIVIDING_BLUR = 0.7, 12, 0.8
"""For touching structures: the step in spacings, the least in the root of an area, and the blur."""
LEAST_PATCH, PATCH_ROUNDS = 40, 4
"""Square grid steps. A smaller window or contact is a near tie, and is closed in so many tries."""
LEAST_ISLAND = 0.1
"""Share of a structure's largest piece, below which another is a speck of the vote."""
SUPPORT_STEPS = 3
"""Grid steps. Surface further than this from every subject's only closes an open mesh."""
LOST_SPACINGS, MOST_LOST = 1.5, 0.02
"""A plain solid's vote fails if over that share of the typical subject lies so far from it."""
PLAIN_COARSENESS = 1.6
"""Times the spacing, for which a plain solid's vote is made. Only its points are kept of it."""
CONSENSUS_EDGE = 0.38
"""Spacings. Closer vertices are merged, which leaves about four vertices to a working point."""

# The cost

DIRECTION_WEIGHT, MOST_DIRECTION_WEIGHT, DETAIL_WEIGHT = 4.4, 0.8, 1.3
"""Of the anatomy term, each times the squared reliability; see docs/method.md."""
RELIABLE_DETAIL_WEIGHT = 1.8
"""Times the reliability to the fourth. On a bone, ridges are better evidence than compactness."""
SALIENCE_POWER = 1.1
"""A point's weight is this power of its squared curvature, so that ridges and tips count most."""
SHEAR_WEIGHT, RESIZE_WEIGHT = 0.45, 0.6
"""Of the strain. Resizing costs the more, which keeps points out on tips and horns."""
LEAST_FACING = 0.3
"""Share of its own or the usual area. A triangle that covers less of an intricate mean is exempt"""
RELIABLE_STRAIN_WEIGHT = 45
"""Added to 1, times the reliability to the fourth. It carries sharp features to flat places."""
BOUNDARY_WEIGHT, BOUNDARY_INSET, BOUNDARY_REACH = 30.0, 0.4, 3
"""Boundary points are held that many spacings inside the boundary, from up to so many away."""
OPENING_WEIGHT = 20_000
"""Of an opening's centre, over its squared number of points: firm for a hole, slight for a rim."""
LANDMARK_WEIGHT, LANDMARK_REACH = 500.0, 2.0
"""Of a landmark's pull, and the spacings within which points follow it without shearing."""
COVERAGE_WEIGHT = 80
"""Of the coverage potential: enough to outweigh the strain of reaching into a bump."""
BARE_DISTANCE, MOST_BARE = 1.4, 0.01
"""A subject is badly covered if over that share of it is so many spacings from any point."""
COVERAGE_BLURS = 8
"""Rounds of averaging, which let the potential reach the points around a bare place."""
MOST_BADLY_COVERED, LEAST_COVERING_GAIN = 0.25, 0.03
"""Optional levels end with fewer such subjects, or once one covers less of what was bare."""

# The descent

KERNELS, UNBLURRED_WEIGHT = ((12, 2.0), (48, 1.5), (192, 1.0)), 0.3
"""The number and weight of the kernels of each width, and the weight of a point's own gradient."""
ADAM_MEMORIES, WARM_UP = (0.8, 0.9), 3
"""Shares of the mean gradient and of its mean square that a step keeps, and steps to warm up."""
LEAST_PUSH = 1e-3
"""Cost per length, for each point. A weaker gradient is rounding, and causes no full step."""
_COVERING = (Level(8, 0.2, (0.3, 0.1), optional=True),) * 4
ON_SPHERES = Descent((Level(20, 0.5, (0.4, 0.2)), Level(15, 0.3, (0.3, 0.05))))
"""Broad moves of a few points, before they are spread over the mean."""
AFTER_SPHERES = Descent((Level(10, 0.2, (0.3, 0.1)), *_COVERING, Level(12, 0.05, (0.15, 0.02))))
"""For the working points that then take their place."""
FREE = Descent((Level(20, 0.4, (0.3, 0.15)), *_COVERING, Level(15, 0.05, (0.2, 0.02))))
"""A soft barrier first lets the start's folds work themselves out, and a hard one leaves none."""
FITTING = Descent((Level(20, 0.3, (0.3, 0.1)), *_COVERING, Level(12, 0.05, (0.15, 0.02))))
"""Shorter, since the mean does not move."""
ON_SKINS = Descent((Level(10, 1.0, (0.07, 0.01)),))
"""For an intricate cohort, which the warp has already matched down to fine detail."""

# Resampling and checks

UNTANGLING_ATTEMPTS = ((2, 0.2), (3, 0.05), (5, 0.3), (5, 0.03))
"""Rings of points round a fold that may move, and the barrier's softness. The least comes first."""
BOUNDARY_RELAXATION = (3, 0.3)
"""The same, for drawing a registered template back from the subject's boundary."""
OUTLINE_REACH = 1.5
"""Spacings from which a boundary point finally steps onto the subject's own boundary."""
RELAXATION_STRIDES = (0.3, 0.03)
"""Spacings: the first and last step of each of those."""
RELAXATION_ITERATIONS, MOST_LIFTING_ROUNDS = 12, 40
"""Limits on the work for one fold. A subject that keeps a fold is flagged."""
LIFTING_PATIENCE = 4
"""Rounds of lifting after which one more ring of points is smoothed."""
BLUNTING_ROUNDS = 5
"""Rounds in which the knife edges of welded structures are smoothed. More would shrink them."""
LEAST_GAP = 0.2
"""Spacings that are left between the two faces of a part that a subject lacks."""
SEPARATING_REACH = 1.5
"""Spacings. A point further from a sheet has not crossed it, but lies round a corner."""
NORMAL_AGREEMENT = 0.1
"""Radians. Normals this close to the usual ones agree, however uniform the cohort."""
MISFIT_RATIO, MISFIT_DEVIATIONS = 3, 4
"""A subject matches poorly beyond both: times the median variance, and median deviations."""
MOST_EXEMPLARS = 200
"""Members that a new subject is compared with, to find an earlier scan of the same person."""
