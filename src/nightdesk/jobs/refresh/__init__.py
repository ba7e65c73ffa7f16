"""Researching a report's stale claims again."""
