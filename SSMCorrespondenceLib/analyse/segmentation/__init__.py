"""The active shape search, by which a model finds its structure in a new scan."""
