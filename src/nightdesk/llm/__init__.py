"""The one model client, and prices."""
