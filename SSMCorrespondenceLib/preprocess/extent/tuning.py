"""The tuned constants for finding cuts and the level that all subjects reach.

A cut's *width* is the radius of a round face, or the thickness of a plate: twice its area over its
perimeter. A shape's *radius* is its root-mean-square radius. docs/extent.md describes the steps.
"""

# --- Finding cuts ---

# Rounds of blurring the normals, and the degrees by which they may then scatter round a vertex of a
# smooth patch. The first finds a small clean cap, and the second one with steps or noise.
SMOOTHNESS = ((0, 2), (3, 7))
# So many rings of vertices away from a cap, the surface has turned by this much on average. The
# test is loose: it only spares most patches the slower one for bluntness.
RIM_RINGS, RIM_DEGREES = 3, 52
# A share of the piece's area. Smaller patches are found on any surface.
LEAST_PATCH = 0.0006
# The largest such patches that are tried in one piece, which bounds the time taken.
MOST_PATCHES = 24
# Rounds of fitting a plane to a face, and growing the face within that plane.
GROWING_ROUNDS = 3
# How far a flat face may lie from its plane: in widths, and at least in edges of the mesh and in
# slices of a label, whose surface is rounded off beyond the last slice.
FACE_DEPTH, FACE_DEPTH_EDGES, FACE_DEPTH_SLICES = 0.08, 0.25, 0.4
# The same for an open boundary, in root mean square. Deleting triangles leaves it ragged.
LOOP_DEPTH, LOOP_DEPTH_EDGES = 0.05, 0.5
# The depth at which the cross-section behind a face is measured: in widths, and at least in depths
# of the face.
WALL_DEPTH, WALL_DEPTH_FACES = 0.45, 4
# The face's area over that cross-section is 0.2 on a ball and 1 on a shaft. Above this it is blunt.
BLUNT = 0.68
# A face is a ring if none of it is nearer to its middle than this share of its mean distance.
HOLLOW = 0.4
# A share of the piece's area. Smaller faces are too few triangles to be told from a tip.
LEAST_FACE = 0.002
# A shape with over this share of its area in flat faces is a box, and not a part of anything.
MOST_FLAT = 0.5
# In widths, how far to the side a limb may lie from the cut that was carried to it.
REACH = 3.5
# In telling limbs apart, a distance along one counts by this share of a distance to its side.
ALONG_LIMB = 0.3
# A limb is cut if it is the nearest to over this share of the rim. One plane may cross several.
LEAST_VOTES = 0.15

# --- Laying parts on each other ---

# Samples that stand for a part. All pairs are compared, so about a thousand is the limit.
SAMPLES = 768
# For each round of the search for a pose: samples of the smaller and of the larger part,
# iterations, and poses kept for each side.
SEARCH_ROUNDS = ((20, 96, 1, 32), (48, 160, 3, 2))
# Samples that are matched each way, and rounds of matching: for each rival pose, then for the best.
ROUGH_FIT, FINE_FIT = (96, 3), (256, 5)
# Within this many sample spacings of a cut, a sample also stands for all that lies beyond.
EDGE_SPACINGS = 1.2
# Volume over area hardly depends on where a shaft was cut. Subjects are taken to be of one size
# unless it differs by over this factor, as it does for children or other units.
USUAL_THICKNESS_RATIO = 1.15
# Times the median gap, at which a match counts a quarter.
OUTLIER_GAPS = 3.0
# Radii. Sampling leaves gaps of this size even between equal shapes.
LEAST_GAP = 0.004
# What a step of one radius costs beside the mean squared gap. A plain tube then stays where it is.
DAMPING = 1e-3
# A pose within these degrees of the scanner's is preferred unless another fits this much better.
AS_SCANNED_DEGREES, AS_SCANNED_FAVOUR = 45, 1.15
# Matches by which an end is held on the other's end, as a share of all matches.
PIN_WEIGHT = 0.5

# --- The level that all reach ---

# Cuts are of the same end only if the cosine between their normals is over this.
FACING = 0.3
# An end is looked at if over this share of the subjects, and at least two, are cut there.
CUT_SHARE = 0.25
# Levels agree if their standard deviation is under this many radii, or depths of the faces.
AGREEING_RADII, AGREEING_DEPTHS = 0.05, 2.0
# Ends are cuts if stretching the subjects to equal length leaves this much more misfit. Anatomy
# reaches 1.15, and cut ankles 1.3. A dome's level is so ill defined that it needs the second.
STRETCH_MISFIT, BASE_STRETCH_MISFIT = 1.2, 1.6
# Between these standard deviations of length, less and less of that proof is needed. Anatomy does
# not scatter by more, so even a featureless tube is then taken to be cut.
SCATTER_RADII = (0.2, 0.45)
# Radii. Real subjects differ by more, so a ratio of smaller misfits is no evidence.
LEAST_MISFIT = 0.02
# A dome's base has over this share of its shadow, and its height is under this many roots of that
# face's area.
BASE_SHARE, BASE_HEIGHT = 0.6, 3.0
# Subjects that are tried so, spread from the shortest to the longest. It bounds the time taken.
MOST_STRETCHED = 12
# Short subjects are left out if the longest of them would cost the others over this share of their
# size (area times radius), and together over this multiple of their share of the cohort.
SHORT_COST, SUBJECT_WORTH = 0.3, 2.2
# Edges of the mesh that lie between the level and the shortest subject's cut face.
CLEARANCE_EDGES = 0.5
# Radii by which a new subject may fall short, which is about the doubt in its level.
SHORTFALL = 0.1
# A new subject with under this share of the shared part's area cannot hold it in any pose.
LEAST_AREA = 0.6
