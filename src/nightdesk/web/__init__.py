"""Web research."""
