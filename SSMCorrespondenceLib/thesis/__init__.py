"""The experiments of Su's thesis, run again."""
