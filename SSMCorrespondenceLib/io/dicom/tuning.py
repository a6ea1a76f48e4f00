"""The tuned constants of reading DICOM structures, with their units and reasons."""

# Frames lie in one plane if they are within this share of a pixel of it, and contours if they are
# within this many mm. Positions are often rounded to 0.01 mm.
SAME_PLANE_PIXELS, SAME_PLANE_MM = 0.1, 0.02
# Planes are evenly spaced if each is within this share of a step of its place. Some planning
# systems round positions to 0.1 mm, which is 8% of a slice of 1.25 mm.
EVEN_STEP = 0.1
# A gap between planes is compared with the median of this many gaps on either side of it.
NEIGHBOUR_GAPS = 3
# A gap of more than this many of its neighbours is empty space, whatever else is known. Protocols
# that change the slice spacing within a scan seldom do so by more.
WIDEST_GAP = 2.75
# Uneven planes are resampled at their smallest gap, but at no less than this share of the median.
FINEST_STEP = 0.25

# The sine of the largest angle between planes that count as parallel.
PARALLEL = 0.01
# Contours are drawn with this many pixels across the smallest structure's largest section, which
# keeps the error of an area near 0.1%.
PIXELS_ACROSS = 64
# A pixel has at most this many mm, so that the thin wall of a large organ survives. A grid has at
# most this many pixels a side, which comes first.
LARGEST_PIXEL, MOST_PIXELS = 1.0, 1024
# A contour is a hole if this share of it lies within the others. One may touch their edge.
HOLE_SHARE = 0.95
