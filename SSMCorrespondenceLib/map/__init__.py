"""Where landmarks may slide: along a curve, over a sphere, over a free surface."""
