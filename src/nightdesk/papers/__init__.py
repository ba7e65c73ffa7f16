"""The paper researcher."""
