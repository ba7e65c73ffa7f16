"""A repository's commits and changes, read with git and never written."""
