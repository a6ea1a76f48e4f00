"""Permutation tests of the effect of a group or a variable on shape."""
