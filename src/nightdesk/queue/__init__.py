"""Runs the queue: which item is next, and what becomes of it."""
