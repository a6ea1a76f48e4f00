"""Surface meshes in every supported format."""
