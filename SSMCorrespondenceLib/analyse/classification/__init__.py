"""Classifiers of shape, and their accuracy on held-out subjects."""
