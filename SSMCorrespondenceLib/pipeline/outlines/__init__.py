"""The stages that take a cohort of outlines to corresponding points."""
