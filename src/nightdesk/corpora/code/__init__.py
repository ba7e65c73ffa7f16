"""A repository as a corpus."""
