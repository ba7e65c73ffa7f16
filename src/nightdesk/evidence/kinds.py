"""The kinds of source, and how they differ.

A new kind is a row here and a re-reader in `library.verify.rereaders`. Other code asks the row, not the kind's name.
"""

from dataclasses import dataclass
from typing import Literal

SourceKind = Literal["code", "web", "file", "paper", "commit", "search"]


@dataclass(frozen=True)
class SourceTraits:
    is_code: bool = False
    """It is quoted in whole lines, and shown in a code block."""
    in_repository: bool = False
    """It belongs to a repository, and means nothing outside it."""
    is_page: bool = False
    """Its name is a URL, so it is the same source from any project."""
    is_file: bool = False
    """Its name is a path from the project."""
    is_paper: bool = False
    """It is cited by section, and the project holds its text."""
    is_commit: bool = False
    """Its name is a commit's hash, or a range of them."""

    @property
    def is_document(self) -> bool:
        """It is prose, in which what stands around a quote can change its meaning."""
        return self.is_page or self.is_file or self.is_paper


TRAITS: dict[SourceKind, SourceTraits] = {
    "code": SourceTraits(is_code=True, in_repository=True),
    "web": SourceTraits(is_page=True),
    "file": SourceTraits(is_file=True),
    "paper": SourceTraits(is_paper=True),
    "commit": SourceTraits(is_code=True, in_repository=True, is_commit=True),
    "search": SourceTraits(),
}
