"""The text of each paper as it was read, kept in `.nightdesk/papers/` to be searched and checked offline."""

import logging
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from nightdesk.evidence.sources import Unread
from nightdesk.papers.fulltext.document import Coverage, Document
from nightdesk.papers.metadata.paper import Paper
from nightdesk.settings.project import Project
from nightdesk.storage.files import write_file
from nightdesk.text import digest, slug

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HeldPaper:
    """A held paper without its text, so that a large library fits in memory."""

    source: str
    paper: Paper
    coverage: Coverage
    is_full: bool
    origin: str

    @classmethod
    def of(cls, document: Document) -> "HeldPaper":
        paper = document.paper.model_copy(update={"abstract": ""})
        return cls(document.source, paper, document.coverage, document.is_full, document.origin)


def keep(project: Project, document: Document) -> None:
    project.state_dir()
    write_file(path_of(project.root, document.source), document.model_dump_json())


def kept(root: Path, source: str) -> Document | None:
    return load(path_of(root, source))


def held_files(root: Path) -> list[Path]:
    return sorted(folder(root).glob("*.json"))


def list_held(root: Path) -> tuple[list[HeldPaper], list[Unread]]:
    """The papers that are held, and the files of those that are damaged. It blocks."""
    papers, damaged = [], []
    for path in held_files(root):
        if document := load(path):
            papers.append(HeldPaper.of(document))
        else:
            reason = "it is damaged; delete it, and the paper is read again when needed"
            damaged.append(Unread(source=path.relative_to(root).as_posix(), reason=reason, might_answer=True))
    return papers, damaged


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


def path_of(root: Path, source: str) -> Path:
    return folder(root) / f"{slug(source, 60)}-{digest(source, length=8)}.json"
