"""Which local files a record may be read from.

A registry may come with a cloned repository, so a file outside the project must have been named by the user.
"""

from pathlib import Path

from nightdesk.papers.registry.file import Record
from nightdesk.settings.project import Project
from nightdesk.storage.files import write_file
from nightdesk.text import digest


def allow_file(project: Project, file: str) -> None:
    """Note that the user named this file."""
    write_file(_permission(project, file), "")


def readable_file(project: Project, record: Record) -> str | None:
    """The record's local file, if it has one that may be read."""
    if not record.file or (project.root / record.file).resolve().is_relative_to(project.root):
        return record.file
    return record.file if _permission(project, record.file).exists() else None


def _permission(project: Project, file: str) -> Path:
    return project.home / "named-files" / digest(str(project.root), file)
