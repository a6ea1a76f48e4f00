"""The active shape search: a model finds its structure in a new scan."""
