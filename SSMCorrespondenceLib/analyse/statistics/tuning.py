"""Tuned constants of the designs."""

# Shares of a variable's variance that its covariates leave, which are one over its variance
# inflation factor. Below the first, the estimate is over three times as noisy, and this is
# explained. Below the others there is no estimate: groups that hardly overlap are compared only by
# extrapolating, while a number can still be read over the small range that is left of it.
STRAINED_SHARE = 0.1
FEWEST_LEFT_OF_GROUPS, FEWEST_LEFT_OF_NUMBER = 0.01, 0.001

# A variable is tested first within blocks if this share of its variance lies there. A design with
# half of its pairs complete has half of its variation within them.
WITHIN_SHARE = 1 / 3
# A second comparison, within or between blocks, needs variation that amounts to this many blocks.
FEWEST_INFORMATIVE_BLOCKS = 2.5
