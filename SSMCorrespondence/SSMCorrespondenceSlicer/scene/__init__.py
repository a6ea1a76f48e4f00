"""A shape model as MRML nodes. The scene is RAS; arrays that come in here are LPS."""
