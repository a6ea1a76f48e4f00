"""The tuned constants of correspondence on curves: one set for every cohort.

A gap is the stretch between neighbouring nodes. Weights are beside the objective, in which a tenth
less variance gains about 0.1; docs/outlines.md says how they were chosen.
"""

from ..descent import Descent
from ..template import Level

# Nodes

GAPS, LEAST_GAPS = 128, 16
"""Of the first line, and of each further one. More add time but no correspondence."""
SAMPLES_PER_GAP = 4
"""Features are tabulated this finely, so that a node sees them change smoothly as it slides."""
TANGENT_BLUR, TREND_BLUR, CURVATURE_BLUR = 0.4, 2.5, 1.5
"""Gaps over which each is smoothed. Curvature, a second derivative, needs more than tangents."""
MOST_TRIM = 0.3
"""The largest share of a curve that a free end can give up."""
FIRST_TRIM = -2.0
"""Logit of `MOST_TRIM` at which a free end starts, with room to move both ways."""
WIDE_OPEN = 0.15
"""Share of its length. An outline whose ends are further apart is not closed unasked."""

# The start

WARP_STIFFNESS = 0.1
"""Cost of uneven stretching beside that of unlike tangents, when warping onto the exemplar."""
LEAST_STRETCH = 0.2
"""Share of the exemplar's length that any stretch starts with, so that no nodes coincide."""

# The cost

DETAIL_WEIGHT, CURVATURE_WEIGHT = 1.0, 0.4
"""Of the anatomy term."""
RELIABLE = 0.8
"""Reliability from which the anatomy term has its full weight. Noisy tracings have less."""
ANATOMY_STRAIN_WEIGHT = 15.0
"""Added to 1, times the anatomy term's weight. It carries corners to the flat stretches."""
TRIM_WEIGHT = 3.0
"""Per share of length that free ends leave out. Without it they shrink to what varies least."""
LANDMARK_WEIGHT = 3000.0
"""Per squared share of the radius, so that a landmark outweighs everything else nearby."""

# The descent

REACHES = (0.03, 0.01, 0.0)
"""Shares of the length. At each fineness, steps are about this broad or broader."""
STRIDE = 0.3
"""Logits that one step may change a parameter by."""
LBFGS_MEMORY = 6
"""Steps remembered. Each holds three arrays as large as all the subjects' points."""
MOST_LINE_SEARCH_TRIALS = 8
"""Each shortens the step at least twofold, so the last is too short to matter."""
FIRST_STEP = 0.25
"""Share of the stride that a step may take before any curvature of the cost is known."""
TOLERANCE = 1e-3
"""A level ends once three iterations together gain less."""
DESCENT = Descent((Level(30, fineness=0), Level(30, fineness=1), Level(30, fineness=2)))
"""For a cohort and for new subjects alike."""
FITTING_BATCH = 32
"""Outlines that a build fits in one descent, which is several times quicker than each alone."""

# Resampling and checks

CLOSEST_ROUNDS, CLOSEST_SAMPLES = 10, 16
"""Of the closest-point baseline: iterations, and candidates for each point."""
MISFIT_RATIO, LEAST_MISFIT = 25, 0.25
"""An outline matches poorly beyond both: times the median mismatch, and squared radii."""
FOLLOWED_NODES = 16
"""Nodes whose paths the report draws: as many as one chart can show."""
