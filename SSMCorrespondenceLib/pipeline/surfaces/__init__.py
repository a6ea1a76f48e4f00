"""The stages of a surface model, joined: for a cohort at once, and for one more subject."""
