"""Tuned constants of the measures."""

# The ratio of the largest subject's radius to the smallest's, above which scales may be arbitrary.
# From birth to adulthood, a bone grows about six times longer.
MOST_SIZE_RATIO = 10.0
