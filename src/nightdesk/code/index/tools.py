"""The former home of `bounded`."""

from nightdesk.code.tools.results import bounded

__all__ = ["bounded"]
