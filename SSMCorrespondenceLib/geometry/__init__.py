"""Plain functions on points and triangle meshes, with no knowledge of files or cohorts."""
