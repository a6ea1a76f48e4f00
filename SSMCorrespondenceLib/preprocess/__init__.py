"""From a subject as it was given to a clean shape in a known pose."""
