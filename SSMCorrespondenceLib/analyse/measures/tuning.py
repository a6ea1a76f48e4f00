"""Tuned constants of the measures."""

# The ratio of the largest subject's radius to the smallest's, above which scales may be arbitrary.
# From birth to adulthood, a bone grows about six times longer.
MOST_SIZE_RATIO = 10.0
# Points whose least spread is under this share of their greatest lie too nearly in a plane to fix
# a sphere. Those of a cap that reaches 5 degrees from its pole have about this.
FLAT = 0.025
# The points that a region of a surface gets. Its flat triangles then lose 0.5% of a ball's area.
REGION_POINTS = 600
# Standard deviations on either side of the mean at which each mode is measured.
MODE_REACH = 2.0
