"""The geometry of interactive views, for the reports and for Slicer."""
