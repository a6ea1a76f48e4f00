"""The whole of a shape, from a part of it and a model."""
