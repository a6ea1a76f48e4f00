"""Regions: a part of the shape that is marked once, and found on every subject."""
