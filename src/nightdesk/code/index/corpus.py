"""The former home of CodeCorpus."""

from nightdesk.code.corpus import CodeCorpus

__all__ = ["CodeCorpus"]
