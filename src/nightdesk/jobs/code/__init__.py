"""Codebase research."""
