"""The text of each paper as it was read, kept in `.nightdesk/papers/` to be searched and checked offline."""

import logging
from pathlib import Path

from pydantic import ValidationError

from nightdesk.papers.fulltext.document import Document
from nightdesk.settings.project import Project
from nightdesk.storage.files import write_file
from nightdesk.text import digest, slug

log = logging.getLogger(__name__)


def keep(project: Project, document: Document) -> None:
    project.state_dir()
    write_file(_path(project.root, document.source), document.model_dump_json())


def kept(root: Path, source: str) -> Document | None:
    return load(_path(root, source))


def held_files(root: Path) -> list[Path]:
    return sorted(folder(root).glob("*.json"))


def load(path: Path) -> Document | None:
    try:
        return Document.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError):
        log.warning("%s cannot be read, so it is left out. Delete it, and the paper is read again when needed.", path)
        return None


def folder(root: Path) -> Path:
    return root / ".nightdesk" / "papers"


def _path(root: Path, source: str) -> Path:
    return folder(root) / f"{slug(source, 60)}-{digest(source, length=8)}.json"
