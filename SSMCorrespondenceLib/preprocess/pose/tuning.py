"""The tuned constants of the search for each subject's pose and side.

Lengths are at unit size: the shape is scaled to a root-mean-square radius of 1. A mismatch is a
mean squared distance at that size. Evidence is a natural logarithm of odds, and a margin is a
common logarithm of odds. docs/method.md describes the method.
"""

import numpy as np

# --- Rigid search on surfaces ---

# Samples that stand for a surface. The search compares all pairs, so some hundreds is the limit.
CLOUD_SIZE = 768
# Samples used for the final rigid fit, which only has to rank the poses.
RIGID_SAMPLES = 256
# For each round: samples of the moving shape, samples of the target, iterations, and poses kept for
# each side. The rounds go from coarse to fine, so that most starts are discarded cheaply.
SEARCH_ROUNDS = ((40, 128, 3, 8), (96, 192, 4, 5), (RIGID_SAMPLES, RIGID_SAMPLES, 1, 5))
# Length per radian: a normal that is off by one radian counts as much as this distance.
NORMAL_WEIGHT = 0.25
# A pose this close to a better one is dropped, so that the poses kept are real alternatives.
DUPLICATE_POSE_DEGREES = 20
# The trimmed mismatch leaves out the worst one in this many samples, so one bump cannot sway it.
TRIMMED_ONE_IN = 6

# --- Non-rigid registration of the template ---

# Samples of the template that are deformed. This is repeated for each close pose, so they are few.
TEMPLATE_SAMPLES = 384
# The number of Gaussian kernels and their standard deviation, a length. Few wide kernels absorb
# ordinary variation, which is smooth, and leave the detail that tells poses apart.
KERNEL_COUNT, KERNEL_WIDTH = 16, 0.6
# Multiples of a kernel's step: a template is stretched, and moved as a whole, more easily than it
# is bent.
AFFINE_FREEDOM, RIGID_FREEDOM = 2.0, 10.0
# The mismatch that a unit coefficient costs. It keeps the deformation from absorbing a wrong pose.
STIFFNESS = 0.001
# A length. Wider gaps, such as a tumour's, count only by their logarithm.
OUTLIER_GAP = 0.05
# The share of the samples in each round of matching. The last only measures. The template starts
# from a rigid fit, so it has not far to go.
REGISTRATION_SHARES = (0.5, 0.5, 1.0, 1.0)
# Poses this close give the same registration.
SAME_POSE_DEGREES = 5
# A length. Sampling leaves gaps of about this size even between equal shapes.
SAMPLING_GAP = 0.002
# A pose whose rigid mismatch is over this multiple of the best is not worth registering.
CLOSE_RIVAL_RATIO = 2.5
# A length. The landmarks of different subjects lie about this far apart in the right pose.
LANDMARK_SCATTER = 0.1

# --- The parts of a joint ---

# A part is turned this far from the pose of the whole only if that divides its mismatch by e.
JOINT_DEGREES = 90
# Rounds of closest points with all samples. They let a shaft twist home from wherever it started.
JOINT_ITERATIONS = 12

# --- The pose prior ---

# Standard deviation, between the subjects of real cohorts, of the log ratio of two poses'
# mismatches.
MISMATCH_SCATTER = 0.2
# Evidence for a mismatch that is smaller by a factor of e. The cohort sets it within these limits,
# so that shape is neither ignored nor taken as certain.
MIN_SHARPNESS, MAX_SHARPNESS = 10.0, 30.0
# Sharpness follows this quantile of the subjects' leads, so the less clear subjects decide it.
SHARPNESS_QUANTILE = 0.25
# Subjects assumed before any is seen, for the four components of the prior: usual, prone, rolled
# and uniform. They favour the usual pose, since subjects from one scanner lie alike.
PSEUDO_COUNTS = np.array([2.0, 0.01, 0.01, 0.04])
# The smallest share of each component, so that clear evidence from shape can always prevail.
MIN_SHARES = np.array([0.0, 0.002, 0.002, 0.005])
# The same for new subjects, relative to the usual component. They may come from another scanner.
NEW_SUBJECT_SHARES = np.array([0.0, 0.01, 0.005, 0.05])
# Shares from which the mixture is fitted first: nearly everyone lies as usual.
START_SHARES_FEW_PRONE = (0.88, 0.005, 0.015, 0.1)
# Shares from which it is fitted again, since half of a cohort may be prone, or in RAS instead of
# LPS.
START_SHARES_HALF_PRONE = (0.5, 0.45, 0.01, 0.04)
# Radians about each axis: the spread of the assumed subjects, and the limits that keep a learnt
# spread from collapsing or from covering every pose.
USUAL_SPREAD, SPREAD_LIMITS = np.radians(15), np.radians([7, 25])
# Of Student's distribution, whose long tails allow for an organ that a tumour has rotated far.
DEGREES_OF_FREEDOM = 5
# Radians. Nobody is scanned in this pose, and it is no symmetry of a box or a cylinder.
CONTROL_ROTATION_VECTOR = (1.0, 0.7, 0.5)
# Poses this near the usual or the control pose count for it, since a search drifts from its start.
CONTROL_RADIUS_DEGREES = 40
# Standard deviations that one subject may add to the lead over the control, so that none decides
# alone.
MAX_SUBJECT_LEAD = 2
# The evidence, and the lead in standard errors, that a cohort in random poses can reach by chance.
CHANCE_EVIDENCE, CHANCE_LEAD = 3.0, 3.5
# Evidence per standard error of lead. Trust in the scanner rises steeply once chance is exceeded.
EVIDENCE_PER_LEAD = 8
# Rounds of expectation-maximisation. The number is fixed, which bounds the time taken.
MIXTURE_ITERATIONS = 12
# Weight, in subjects, of the previous usual rotation. It stays defined if no subject is near it.
USUAL_POSE_INERTIA = 1e-6
# Only the first subjects' poses above this probability are tried as the usual pose, to save time.
SEED_SUBJECTS, MIN_SEED_PROBABILITY = 12, 1e-3
# The width in radians of a subject's vote for the usual pose, and the probability added to each
# vote so that one subject cannot veto a pose.
VOTE_WIDTH, VOTE_FLOOR = 0.35, 0.003
# With more than this share in the uniform component, a cohort does not lie alike.
MAX_UNIFORM_SHARE = 0.5

# --- Choosing a pose, and doubting it ---

# Beyond this angle between two poses, sliding the points no longer makes up for the difference.
DISTINCT_POSE_DEGREES = 45
# Within this angle of the chosen pose, a clearly better fit is the same pose, better converged.
REFINEMENT_DEGREES = 60
# Odds against the best rival below which a subject is flagged: about one chance in 20 of error.
DOUBT_ODDS = 20
# Odds from shape alone, at the least sharpness, from which a pose that the prior chose is doubted.
# The prior is too sure where a file's header is wrong. About 1 sound kidney in 30 reaches this.
SHAPE_DISPUTE_ODDS = 8
# If over this share of the rotations have odds below these, the mean itself may be wrong.
WEAK_ODDS, MAX_WEAK_SHARE = 50, 0.25
# The same share of disputed poses counts only from this many subjects, since one or two are chance.
MIN_DISPUTED = 3
# Higher odds say no more, so the reported margin stops at 10.
MAX_ODDS = 1e10
# The odds given to a side or orientation that the user stated. Shape must come near them to dispute
# it.
STATED_ODDS = 2000
# A kept orientation may still be rotated this far, so that small differences in pose are removed.
KEPT_ORIENTATION_DEGREES = 60
# The smallest share of either side, where a cohort has two, so that neither is ruled out.
MIN_SIDE_SHARE = 0.01

# --- A cohort of surfaces ---

# Distance in proportions per unit of log area. It makes a smooth subject the preferred reference.
ROUGHNESS_WEIGHT = 0.5
# The mismatch that soft organs leave after deformation. Bones leave a third of it.
ORDINARY_SURFACE_MISMATCH = 1.2e-3
# A share of the median mismatch. The reference fits itself perfectly, which is no evidence.
MIN_REFERENCE_MISMATCH = 0.5
# Margins from which a subject is not searched again, since it would not change: on the first mean,
# and on later means.
CLEAR_MARGIN, SETTLED_MARGIN = 6.0, 3.0
# Further searches on the updated mean. The limit ends them even if some choices keep changing.
MAX_EXTRA_ROUNDS = 2
# A pose that moves less than this between rounds is the same choice, only refined.
SETTLED_DEGREES = 30
# A share of prone subjects that the cohort itself must have shown: far above the assumed one.
NOTABLE_PRONE_SHARE = 0.05
# Subjects with a stated side that it takes to outvote the side stated for the reference.
MIN_STATED_SIDES = 3

# --- The sides of surfaces ---

# Median evidence for a subject's side from which a sharper mean is worth trying, from which a
# structure may have sides, and from which it has. Molars reach 5, and prostates 0.5.
SIDE_HINT_EVIDENCE, SIDE_FAINT_EVIDENCE, SIDE_CLEAR_EVIDENCE = 1.5, 2.75, 3.5
# The same from the trimmed mismatches. Above it, the sides differ in more than one bump.
SIDE_TRIMMED_EVIDENCE = 2.5
# The separation (a ratio) from which one bump may decide. Chance asymmetry gives 0.3.
SIDE_SEPARATION = 0.48
# Divided by the root of the number of subjects, the separation that a small cohort may gain by
# luck.
SEPARATION_ALLOWANCE = 0.5
# The quantile that stands for the less clear subjects: one standard deviation below the median.
LOW_QUANTILE = 0.16
# The share of the median evidence that those subjects need, so that nearly all have a clear side.
MIN_LOW_EVIDENCE_SHARE = 0.25
# Rounds of expectation-maximisation for the share of mirrored subjects, which is a single number.
SIDE_SHARE_ITERATIONS = 10
# Subjects of each side assumed before any is seen, so that the share is never 0 or 1.
SIDE_PSEUDO_COUNT = 0.2

# --- A new surface ---

# With this margin from shape alone, no member could change the choice.
NEW_SUBJECT_CLEAR_MARGIN = 5.0
# Members with the nearest proportions that are tried as templates. Each costs a whole search.
MEMBERS_TRIED = 3
# A member that leaves under this share of the mean's mismatch is the same anatomy. Among kidneys, a
# subject's own member leaves at most 0.4, and any other at least 0.8.
SAME_ANATOMY_RATIO = 0.55
# Skews are divided by this, so that they count less than spreads when proportions are compared.
SKEW_DIVISOR = 3

# --- Contours ---

# Mismatches this small come from sampling.
SAMPLING_MISMATCH = 1e-3
# Length per radian: a tangent that is off by one radian counts as much as this distance.
TANGENT_WEIGHT = 0.25
# Standard deviation, in samples, of the smoothing that keeps tracing noise out of the tangents.
TANGENT_BLUR = 1.5
# Weight of all landmarks together, relative to the whole contour, so that they outweigh its shape.
CONTOUR_LANDMARK_WEIGHT = 2.0
# The best starting places kept for each line and side, which bounds the number of rival poses.
STARTS_PER_LINE = 6
# Rounds in which several lines agree on one rotation. A single line needs only one.
MULTI_LINE_ITERATIONS = 3
# A contour pose whose mismatch is within this of the best may still be the right one.
RIVAL_MISMATCH = 0.04
# Mismatch per squared log stretch. Stretching is nearly free, so that a bump may slide along its
# side.
WARP_STIFFNESS = 0.002
# Every other sample is enough to see a feature on the wrong side.
WARP_SAMPLE_STEP = 2
# After stretching, a pose is wrong if its mismatch is over this multiple of the best, plus this
# allowance for sampling.
WARPED_RIVAL_RATIO, WARPED_RIVAL_SLACK = 2, 10 * SAMPLING_MISMATCH
# About what real outlines leave at equal spacing, as `MirrorRule.rivals` counts it.
ORDINARY_CONTOUR_MISMATCH = 0.02
# Searches of the whole cohort. The second is on the mean of the poses that the first chose.
CONTOUR_ROUNDS = 2
# Fourier terms compared to find the most typical outline. The low ones describe its overall shape.
SPECTRUM_HARMONICS = 12

# --- The sides of contours ---

# The subjects' preference for one side, as its mean over its standard deviation. Variation about a
# symmetric shape gives 1.3 if it is normal and 1.7 if it is uniform.
CONTOUR_SIDE_SEPARATION = 2.0
# That preference in multiples of the median mismatch: the least that counts, and what settles it.
CONTOUR_SIDE_FAINT, CONTOUR_SIDE_CLEAR = 1.5, 30.0
# Squared radians by which the other side's tangents must still fit worse after stretching: five
# degrees.
CONTOUR_SIDE_WARPED_MISMATCH = 0.007
# Between these shares of mirrored outlines, both sides are common and mirroring costs nothing.
MIXED_SIDE_SHARES = (0.15, 0.85)
# Otherwise an outline must save this share of the median gain, so it is clearly of the other side.
RARE_SIDE_TOLL = 0.5
