"""The morning's summary."""
