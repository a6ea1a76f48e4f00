"""How unusual a new subject is beside a cohort, and where."""
