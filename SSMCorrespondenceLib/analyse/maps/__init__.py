"""Values at the corresponding points of each subject, such as area, intensity or asymmetry."""
