"""Reads a local document."""

import hashlib
import shutil
from contextlib import suppress
from pathlib import Path

from nightdesk.decoding import Unreadable, read_bytes
from nightdesk.documents.extract import EDITION, extract
from nightdesk.documents.extracted import Extracted
from nightdesk.documents.formats import format_of
from nightdesk.documents.paths import holds_private_key
from nightdesk.documents.pdf import MAX_BYTES
from nightdesk.documents.released import text_as_cited
from nightdesk.errors import InputError, SetupError
from nightdesk.evidence.sources import Locator, Unread
from nightdesk.settings.project import Project
from nightdesk.storage.files import write_file
from nightdesk.text import digest
from nightdesk.web.sources.folders import refuse_if_private

_EMPTY = "it has no text"


def read_document(project: Project, path: Path) -> Extracted:
    """A file's text. Blocks, and raises InputError for a file that cannot or may not be read."""
    refuse_if_private(path)
    name, body = project.relative(path), read_bytes(path, MAX_BYTES)
    if format_of(body, name=name) != "text":
        return _cached(project, body, name)
    document = _extract(body, name)
    return document.model_copy(update={"title": document.title or path.name})  # often a note's only heading


def read_as_cited(project: Project, path: Path, locator: Locator) -> str:
    """A file's text today, extracted in the way that it was when it was cited. It raises as `read_document` does."""
    refuse_if_private(path)
    with suppress(InputError):
        text = read_document(project, path).text
        if digest(text) == locator.content_hash:
            return text
    return _unless_secret(text_as_cited(locator, read_bytes(path, MAX_BYTES)), locator.source)


def text_or_nothing(project: Project, path: Path) -> str:
    """A file's text, or "" if it cannot be read."""
    try:
        return read_document(project, path).text
    except InputError:
        return ""


def reason_of(error: InputError) -> str:
    """Why a file or a page gave no text, without its name."""
    return error.reason if isinstance(error, Unreadable) else str(error)


def unread_file(source: str, error: InputError) -> Unread:
    reason = reason_of(error)
    return Unread(source=source, reason=reason, might_answer=reason != _EMPTY)


def _cached(project: Project, body: bytes, name: str) -> Extracted:
    """Extracting is slow for all but plain text, so the result is kept for the next question."""
    has_ocr = shutil.which("tesseract") is not None
    key = digest(hashlib.sha256(body).hexdigest(), Path(name).suffix, str(has_ocr), length=40)
    kept = project.home / "cache" / "document-text" / f"{EDITION}-{key}.json"
    with suppress(OSError, ValueError):
        return Extracted.model_validate_json(kept.read_bytes())
    document = _extract(body, name)
    with suppress(SetupError):
        write_file(kept, document.model_dump_json())
    return document


def _extract(body: bytes, name: str) -> Extracted:
    document = extract(body, name=name)
    _unless_secret(document.text, name)
    return document


def _unless_secret(text: str, name: str) -> str:
    if holds_private_key(text):
        raise Unreadable(name, "holds a private key", "Such a file is never read.")
    return text
