"""Labels to surfaces, cleaning, and the repair of topology."""
