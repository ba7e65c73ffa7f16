"""Paper summaries."""
