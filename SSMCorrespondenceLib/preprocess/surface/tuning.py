"""The tuned constants for making, cleaning and repairing surfaces.

Sizes are in voxels or relative to the shape, so nothing depends on its units. docs/method.md and
docs/inputs.md describe the steps.
"""

# --- From a label to a surface ---

# Standard deviation in voxels: enough to hide the voxel steps, too little to move the boundary.
VOXEL_BLUR = 0.6
# The same along an axis whose voxels were pooled, which has blurred them already.
POOLED_BLUR = 0.4
# The same within thick slices. It settles the half-filled blocks that pooling leaves, without bias.
SLICE_BLUR = 0.35
# Empty voxels added on each side, so that the blurred surface closes inside the grid.
GRID_MARGIN = 2
# Slices at least this many times as thick as their pixels are interpolated, to leave no staircase.
THICK_SLICE_RATIO = 1.75
# A large label is pooled to about this many boundary voxel faces, or this many for each model point
# if that is more. A model could not show finer detail.
BOUNDARY_FACES, BOUNDARY_FACES_PER_POINT = 12_000, 4
# Added to a pooling factor before rounding down. It is under a half, which favours keeping detail.
POOLING_ROUND_UP = 0.4
# Labels that touch share a grid. It gives the smallest at least those faces divided by this, unless
# the largest would then have over this many times as many.
DETAIL_RATIO = 4
# A label is pooled less if over this share of it would lie away from any block that is this full.
MOST_THIN_SHARE, WELL_FILLED = 0.04, 0.95
# Blocks are then narrowed by this factor at a time, but to about this many faces in all, which
# take about a second. Rounding the factors down can leave 2.5 times as many.
POOLING_STEP, MOST_BOUNDARY_FACES = 0.9, 100_000
# A voxel with fewer of its 26 neighbours in the label is noise. One in a sheet has at least these.
SHEET_NEIGHBOURS = 6
# Voxels by which two grids may differ and still be one. Headers are stored in single precision.
GRID_TOLERANCE = 0.01
# Voxels. Masks that start further apart are not from one scan.
FURTHEST_NEIGHBOUR = 2048
# The lead in score, from 0 to 1, given to cells that the blur erased. It makes them about as thick
# as a voxel.
THIN_PART_MARGIN = 0.4
# The least lead of any cell. It keeps vertices off the grid points, where several would coincide.
LEAST_MARGIN = 0.004
# Passes over the squares at which two labels cross. Mending one seldom makes another.
UNCROSSING_ROUNDS = 4
# A surface is redrawn until it is within this share of its voxels' volume, at most so many times.
VOLUME_TOLERANCE, VOLUME_ROUNDS = 0.005, 6
# Cells that a blurred boundary moves when the logarithm of its label's score rises by 1, and the
# limit on that rise, which keeps the boundary within half a cell of where it was.
SHIFT_PER_GAIN, MOST_GAIN = 0.33, 1.0
# Holes in a label's sections make it a wall from this share of its volume. Less is a cleft, such as
# a kidney's sinus, which must not be sealed. The thickest heart walls have twice as much.
LEAST_HOLLOW = 0.05
# A cup that is open at its narrow end is closed there if the opening's radius is under this share
# of the hollow's widest, and under this many slice thicknesses. Its bottom then lay between slices.
TIP_SHARE, TIP_RADIUS = 0.8, 3
# That bottom is this many thin voxels thick, to survive the blur, within these limits in slices.
TIP_CELLS, TIP_THICKNESS = 2.4, (0.4, 0.8)
# A concavity continues a hole in the next slice only if it lies over this share of it. Smaller ones
# are dents in the outline.
BAY_SHARE = 0.15
# A hole is shut in if the next slice covers this share of it, or has this share of itself over it.
SEALING_SHARE = 0.25
# Thin voxels, across and within slices: the least thickness of the wall round such a hole.
LEAST_WALL = (2, 1, 1)
# In slice thicknesses, the limit on in-plane distances, so that no slice dominates its neighbour.
SLICE_DISTANCE_REACH = 2
# Pixel widths per voxel. Where the distance field is flatter, its slope cannot locate the boundary.
MIN_DISTANCE_SLOPE = 0.2

# --- Cleaning a mesh ---

# A share of the mesh's size, about the rounding of single precision. Closer seam vertices are
# merged.
WELD_TOLERANCE = 1e-6
# A share of area^1.5, the same rounding. A piece that encloses less has no inside to tell its
# winding.
FLAT_PIECE_TOLERANCE = 1e-6
# A share of the squared size, about the rounding of double precision. Smaller triangles have no
# area.
ZERO_AREA = 1e-15
# Triangles considered at one edge. Sheets meet in twos and threes; this keeps the pairs few on a
# mesh where hundreds do.
MAX_SHEETS_AT_EDGE = 16

# --- Working meshes ---

# Vertices of the mesh that points slide on: the fewest, the usual limit, and the limit for models
# with many points. The limits bound the time of the optimisation.
WORKING_VERTICES = (1500, 3500, 8000)
# Between those two limits, so that the mesh stays finer than the model.
WORKING_VERTICES_PER_POINT = 3.5
# Vertices, if evenly spread, that stand for a subject that is not repaired. Soft structures that
# touch have less detail than a skull.
INTRICATE_VERTICES, TOUCHING_VERTICES = 16_000, 7000
# Spacings. Grid cells of this width leave about as many vertices as an even mesh has.
CLUSTER_CELL = 1.5
# A length at unit size, added between parts when matching: more than any distance within a shape.
PART_SEPARATION = 10.0
# To bound memory, a surface is thinned to about the first number if it has over the second.
EXACT_VERTICES, MAX_EXACT_VERTICES = 60_000, 120_000
# Multiples of the even edge length. Closer vertices are merged, after longer edges were halved.
SHORTEST_EDGE, LONGEST_EDGE = 0.74, 2

# --- Pieces ---

# A piece with less than this share of the largest one's area is a speck, and is presumed to be
# noise.
SPECK_AREA_SHARE = 0.03
# Specks above this share, up to this number, are kept until the cohort shows whether they are
# anatomy.
MIN_KEPT_SPECK_SHARE, MAX_KEPT_SPECKS = 0.001, 8
# Beyond this many pieces the smaller ones are specks wherever they lie, which bounds the time
# taken.
MAX_PIECES_TESTED = 256
# Half the solid angle, in multiples of pi, from which a surface encloses a point. A closed surface
# gives 2, so this allows for holes.
ENCLOSING_HALF_ANGLE = 1.8
# A piece with this share of the largest one's area is too large for noise. It is a body, and is
# anatomy if over half of the subjects have it.
BODY_AREA_SHARE = 0.2
# Noise leaves specks in everyone. Specks are the same body only if their areas agree within this
# factor, and their distances from the centre, along the structure's own axes, within this share of
# its radius.
SPECK_SIZE_RATIO, SPECK_PLACE_SHARE = 2.5, 0.3

# --- Holes and handles ---

# A piece, boundary loop or handle is anatomy when at least this share of the subjects has it. The
# rest may have lost it in segmentation.
ANATOMY_SHARE = 0.75
# Openings of two posed subjects are the same one only if their centres and radii together differ
# by less than the smaller one's radius plus this share of the subjects' radius.
OPENING_REACH = 0.5
# Subjects whose openings are looked for in the others. One of so many has all that are anatomy.
MOST_OPENING_EXEMPLARS = 8
# A piece with more handles is intricate, and is not repaired. Cutting them takes time in the square
# of their number, and this many take about as long as all the rest of the subject's build.
MOST_HANDLES = 40
# A share of the square root of the area. Shorter loops are too small for points to go round.
TINY_LOOP = 0.05
# In the same unit, the perimeter from which closing a hole invents enough surface to need a
# warning.
LARGE_HOLE = 0.5
# A repair that changes the volume by less is not worth a note.
NOTED_VOLUME_PERCENT = 0.5
# In median edge lengths: where the search for a handle's loop starts, and up to where every
# starting vertex is tried. Short searches are cheap, and most handles are thin.
FIRST_LOOP_RADIUS, EXHAUSTIVE_LOOP_RADIUS = 6, 12
# Starting vertices tried per handle at larger radii. More would only shorten a large loop slightly.
MAX_LOOP_SOURCES = 48
# Rounds of neighbour averaging that draw the two coinciding caps of a cut apart.
CUT_SMOOTHING_ROUNDS = 6

# --- Structures that touch ---

# A share of the root of two structures' area. Surfaces that are closer than this are in contact.
CONTACT_GAP = 0.004
# Shares of the smaller structure's surface. Less contact is a chance touch, as in a joint. With
# more of it inside the other, the structures overlap, and no one boundary lies between them.
LEAST_CONTACT, MOST_OVERLAP = 0.05, 0.15
# Places on a structure that are enough to measure those shares.
CONTACT_PROBES = 400

# --- Fidelity of the final mesh ---

# The most vertices, and the most voxels, from which distances are measured. It bounds the time
# taken.
FIDELITY_PROBES = 3000
# A share of the largest piece's voxels. Smaller pieces are specks, which count in the volume only.
FIDELITY_SPECK_SHARE = 0.005
# Only this many of the largest approximate distances are measured exactly, since that is slower.
EXACT_DISTANCES = 20
