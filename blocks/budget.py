"""The Budget block."""
