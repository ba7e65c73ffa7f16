"""One paper in, a checked summary out."""
