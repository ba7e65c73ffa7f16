"""Summaries and answers that need no model."""
