"""Checks a finished report against its sources again."""
