"""The tuned constants of reading volumes, with their units and reasons."""

# Two forms in a NIfTI header agree if they differ by less than this share of a voxel. A quaternion
# in single precision is off by up to a thousandth near a half-turn.
FORM_TOLERANCE = 0.005

# Dots per inch that programs write by default, and that say nothing about a pixel's size.
SCREEN_DPI = (1, 72, 96)

# Numbered pictures are taken for slices only if there are this many. With fewer, the outlines of a
# cohort may happen to change steadily.
FEWEST_SLICES = 8
# Runs of three neighbours that are compared to decide it, and their most pixels a side.
SLICE_SAMPLES, COMPARED_PIXELS = 12, 512
# The difference across two steps, as a share of the sum of both steps. It is near 1 where a shape
# changes steadily, and near 0.5 among unrelated pictures.
STEADY_CHANGE = 0.75
# PNG is the usual format of silhouettes, which may be numbered by size or age. Its slices must
# also show a solid that narrows to this share of its largest section towards both ends.
END_SECTION = 0.75
