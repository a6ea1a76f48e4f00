"""What all result folders have in common."""
