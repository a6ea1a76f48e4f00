"""Raw structures to clean, posed shapes."""
