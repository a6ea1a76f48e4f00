"""Objectives, guards and the one optimiser that moves all landmarks together."""
