"""The stages joined into whole jobs, and how those jobs are run."""
