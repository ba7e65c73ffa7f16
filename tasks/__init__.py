"""Prefect tasks. Each is one retryable unit that is safe to run twice."""
