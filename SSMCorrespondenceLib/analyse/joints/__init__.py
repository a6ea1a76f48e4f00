"""Joints: how several structures lie against each other, apart from their shapes."""
