"""The longer reports, and the figures that several of them share."""
