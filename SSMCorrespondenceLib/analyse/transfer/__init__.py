"""Landmarks and regions, carried from one subject to all others."""
