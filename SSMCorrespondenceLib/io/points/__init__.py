"""Landmarks, outlines and other lists of points."""
