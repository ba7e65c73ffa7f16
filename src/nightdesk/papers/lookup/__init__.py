"""Finds papers in arXiv and the scholarly indexes."""
