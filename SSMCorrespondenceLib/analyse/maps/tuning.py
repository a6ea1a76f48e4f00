"""Tuned constants of the per-subject maps."""

# A point is kept if this share of the subjects have a value there. The others take the value of
# their own nearest point, which says nothing of their group.
FEWEST_WITH_VALUE = 0.9
# A subject that lacks more than this share of the points that are kept has no usable map.
MOST_FILLED = 0.5
# A mesh or scan is another subject's if the usual point lies further from it than this many point
# spacings, or if more than this share of the points lie outside it.
MOST_GAP_SPACINGS, MOST_OUTSIDE = 0.5, 0.5

# Rounds of closest-point matching that fit the mean's mirror image to it: rigid, then smooth.
MIRROR_RIGID_ROUNDS = 15
# How often each smooth round blurs its step over two rings of points, from stiff to supple.
MIRROR_BLURS = (16, 16, 8, 8, 4, 4, 2, 2, 1, 1)
# The most points that take part in the rigid rounds, which is plenty to fix six parameters.
MIRROR_SAMPLES = 500
# Opposite normals count as twice this many point spacings, so a thin plate's faces stay apart.
MIRROR_NORMAL_SPACINGS = 1.0
# A shape may have several planes of symmetry. The patient's left-right plane is taken unless
# another fits better by this factor.
MIDLINE_PREFERENCE = 1.5
# A structure's mean is not symmetric if its mirror image lies further from it than this share of
# the square root of its area. It is 0.002 for mouse skulls, 0.013 for one kidney and 0.03 for one
# hippocampus. The second share is for a left and a right structure, which may well differ more.
MOST_MIRROR_GAP, MOST_PAIR_GAP = 0.01, 0.03
# A subject whose asymmetry is under this many point spacings has none that the mesh can show. What
# is left is the mesh's own error, which all subjects share.
ASYMMETRY_RESOLUTION = 0.003
# Rounds of the resistant fit of a subject to its mirror image, and the gap that counts half, in
# median gaps. That is the usual constant of Cauchy's weights, which loses 5% on normal errors.
RESISTANT_ROUNDS, RESISTANT_MEDIANS = 6, 3.5
# A motion that changes the surface this much less than others do, as when a sphere turns, is not
# fitted.
LEAST_MOTION = 0.02
# Rounds of closest-point matching between a subject's own surface and its mirror image.
SURFACE_ROUNDS = 3
