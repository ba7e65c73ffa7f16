"""Prefect flows. Each reads as a list of steps."""
