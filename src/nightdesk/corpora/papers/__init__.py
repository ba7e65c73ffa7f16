"""A paper's full text as a corpus."""
