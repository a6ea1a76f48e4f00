"""Tracing outlines, and the frame in which they are compared."""
