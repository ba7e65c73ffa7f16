"""The web as a corpus."""
