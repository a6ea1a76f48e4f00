"""What the engine needs to know of surfaces."""
