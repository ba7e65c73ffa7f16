"""What reviews of one question have paid for, kept so that a new paper or column pays only for its own cells."""

import logging
import shutil
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from nightdesk.papers.fulltext.document import Document
from nightdesk.papers.review.table import ReviewCell
from nightdesk.settings.project import Project
from nightdesk.storage.files import write_file
from nightdesk.text import digest, slug

log = logging.getLogger(__name__)

T = TypeVar("T")
_CELLS = TypeAdapter(dict[str, ReviewCell])


class ReviewStore:
    """A folder in `.nightdesk/reviews/`. Unlike a run's journal, it outlasts the run."""

    def __init__(self, project: Project, question: str) -> None:
        self._project = project
        name = f"{slug(question, 40)}-{digest(question.casefold(), length=8)}"
        self._folder = project.root / ".nightdesk" / "reviews" / name

    def cells(self, document: Document) -> dict[str, ReviewCell]:
        """The cells that were filled from this very text, by their column's name and guidance."""
        return self.load(_name_of(document), _CELLS) or {}

    def add_cells(self, document: Document, cells: dict[str, ReviewCell]) -> None:
        self.save(_name_of(document), _CELLS, self.cells(document) | cells)

    def load(self, name: str, kind: TypeAdapter[T]) -> T | None:
        path = self._path(name)
        try:
            return kind.validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError):
            log.warning("%s is damaged, so what it held is made again.", self._project.relative(path))
            return None

    def save(self, name: str, kind: TypeAdapter[T], value: T) -> None:
        self._project.state_dir()
        write_file(self._path(name), kind.dump_json(value))

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.json"


def _name_of(document: Document) -> str:
    return f"cells-{slug(document.source, 40)}-{digest(document.source, document.content_hash, length=12)}"
