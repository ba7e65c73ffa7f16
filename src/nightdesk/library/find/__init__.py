"""Search over reports, summaries and papers."""
