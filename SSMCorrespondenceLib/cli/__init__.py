"""The command line, which is also Slicer's worker."""
