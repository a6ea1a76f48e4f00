"""Predicting a whole shape from a part of it, with the model as a prior."""
