"""Tuned constants of landmark transfer. `Testing/benchmarks/carrying.py` measures their effect."""

# Marks cannot have been made on a shape if their median distance from it exceeds these shares of
# its radius.
MOST_LANDMARK_GAP, MOST_MESH_GAP = 0.25, 0.03
# The same limit for any single landmark. It is generous, since the centre of a ball lies a whole
# radius from its surface.
MOST_SINGLE_GAP = 1.5
# Two shapes are one subject if they lie within this share of their radius of each other.
SAME_SHAPE = 0.005

# The patch radius is the unit of the lengths below. It is this share of the square root of the
# surface's area: 0.6 mm on a mouse skull, 4 mm on a femur. Larger patches differ too much between
# subjects, and smaller ones show only noise.
PATCH_RADIUS = 1 / 64
# It is at least this many spacings of the model's points, since a coarse model starts further off.
LEAST_PATCH_RADIUS = 0.5
# Samples of a full surface for each squared patch radius, and the most on any surface.
SAMPLE_DENSITY, MOST_SAMPLES = 15, 200_000
# A patch has this many samples, drawn from so many around its landmark.
PATCH_SAMPLES, PATCH_POOL = 96, 512
# The model's points whose motion gives a patch its first place, stretch and rotation. Their weight
# halves at so many spacings. So many points average out the noise that a single triangle has.
AFFINE_POINTS, AFFINE_REACH = 48, 2.0
# Iterations of a patch's registration. More do not lower the error.
ITERATIONS = 4
# The pull towards the model's own estimate, against the matches' total weight of 1. It decides only
# where the surface is too flat to say where the landmark lies.
STIFFNESS = 0.003
# Patch radii that a unit of difference between normals counts as. It keeps a thin plate's two faces
# apart.
NORMAL_WEIGHT = 1.2
# A match has half the weight at this distance, and none beyond the second.
MATCH_SCALE, MOST_MATCH = 0.6, 2.5

# A landmark this near its source's full surface is meant to lie on it. Nine in ten of the
# published ones on skulls, femurs and hips lie within a third of this.
ON_SURFACE = 0.4
# The same for the model's mesh, which cuts corners.
ON_MESH = 0.7
# A landmark further off than this has no patch to register.
MOST_PATCH_GAP = 1.0
# The furthest that a landmark is moved to reach the surface. Beyond it, that part is missing.
MOST_SNAP = 1.5
# A face whose normal has a lower cosine with the expected one is the far side of a plate.
LEAST_FACING = -0.2
# The share of the model's points that must agree on which way a full surface is wound.
WINDING_AGREEMENT = 0.7

# A source's landmark disagrees if it lies this many typical distances from the sources' median,
# and at least so many patch radii.
DISAGREEMENT, LEAST_DISAGREEMENT = 7.0, 3.0
# It must also lie this many times as far as the sources usually do for that landmark.
BEYOND_OTHERS = 4.0
