"""Corresponding points in the forms that other shape-analysis tools read and write."""
