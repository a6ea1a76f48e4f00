"""The common extent of a cohort whose scans stop at different levels."""
