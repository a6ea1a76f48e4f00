"""Label transfer: landmarks and regions, carried from one subject to all the others."""
