"""The pose and side of each subject, and how sure they are."""
