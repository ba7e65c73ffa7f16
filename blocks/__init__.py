"""Prefect blocks. They hold settings, never counters."""
