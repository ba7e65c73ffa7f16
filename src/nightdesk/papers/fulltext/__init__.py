"""A paper's text, from HTML or PDF, as a corpus."""
