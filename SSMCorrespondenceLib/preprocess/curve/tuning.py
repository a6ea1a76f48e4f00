"""The tuned constants for tracing outlines and finding their plane."""

# --- Tracing ---

# Standard deviation in pixels: enough to hide the pixel steps, too little to move the boundary.
PIXEL_BLUR = 1.0
# Pieces that are left out get a note up to this share of the area. More may be anatomy, and gets a
# warning.
MAX_SPECK_SHARE = 0.1
# Points closer than this share of the length differ only by rounding, and are merged.
SAME_POINT_SHARE = 1e-9

# --- Whether a contour is closed, if its file does not say. Any one test suffices. ---

# The gap between the ends is at most this multiple of the longest step, so it is one more step.
CLOSING_LONGEST_STEPS = 1.05
# The gap is at most this many median steps, as if a point were missing, and at most this share of
# the length, since a sparse open curve has long steps too.
CLOSING_MEDIAN_STEPS, CLOSING_MAX_SHARE = 2, 0.1
# The gap is at most this share of the length, as when a dense tracing stops just short.
CLOSING_ALWAYS_SHARE = 0.02

# --- The working frame ---

# Equally spaced samples of each line, for its size, plane and pose. A power of two suits the
# Fourier transform that tries every starting place.
SAMPLES = 128
# Thickness over width below which curves in space are nearly flat, and are matched in their planes.
MAX_FLAT_THICKNESS = 0.15
# Planes are parallel if this share of their normals have this cosine (about 45 degrees) with the
# common one. The share allows for a few odd outlines.
PARALLEL_COSINE, PARALLEL_SHARE = 0.7, 0.9
