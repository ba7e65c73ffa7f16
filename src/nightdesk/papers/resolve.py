"""What a user means by a paper: a title, a topic, a link, an id, a registry id or a file."""

import re
from pathlib import Path

from pydantic import BaseModel

from nightdesk.errors import InputError
from nightdesk.papers.lists.requests import PaperRequest, cited_paper, urls_in, words_around_urls
from nightdesk.papers.lookup.matching import contradicts
from nightdesk.papers.metadata import ids, titles
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.registry.file import Record, read_registry, update_record
from nightdesk.papers.registry.intake import ListedPaper, register
from nightdesk.papers.registry.records import index_of, paper_of
from nightdesk.settings.project import Project
from nightdesk.settings.schema import Priority
from nightdesk.text import one_line

PAPER_SUFFIXES = (
    ".pdf",
    ".html",
    ".htm",
    ".xhtml",
    ".docx",
    ".doc",
    ".odt",
    ".rtf",
    ".epub",
    ".md",
    ".markdown",
    ".txt",
)


class PaperReference(BaseModel):
    paper: Paper
    file: str | None = None
    """Relative to the project if it lies inside."""
    record_id: str | None = None


def read_reference(
    project: Project, written: str, authors: str | None = None, year: int | None = None
) -> PaperReference:
    """Work out which paper the user's words name, with no network. A local file is read for its metadata."""
    text = written.strip()
    if len(text) > ids.MAX_URL:
        raise InputError(
            f"That is longer than the limit of {ids.MAX_URL:,} characters. Give the paper's title or link."
        )
    if text.startswith("paper-") and (record := read_registry(project).get(text)):
        return PaperReference(paper=paper_of(record), file=record.file, record_id=record.id)
    if path := local_file(project, text):
        return PaperReference(paper=_describe(path), file=project.relative(path))
    one_word = len(text.split()) == 1
    places = [text] if one_word or ids.arxiv_id(text) or ids.doi(text) else urls_in(text)
    paper = cited_paper("", places)
    if not paper.url and text.lower().endswith(PAPER_SUFFIXES):
        raise InputError(f"There is no file {text}. Check the path.")
    if not paper.url:
        if not titles.key(text):
            raise InputError("Name a paper: its title, URL, arXiv id, DOI or file.")
        paper = cited_paper(one_line(text), [], re.split(r"[,;&]| and ", authors or ""), year)
    elif not (one_word or paper.arxiv_id or paper.doi):
        paper = cited_paper(one_line(words_around_urls(text)).strip(" -–—:"), places)
    return PaperReference(paper=paper)


def local_file(project: Project, text: str) -> Path | None:
    try:
        path = (project.root / Path(text).expanduser()).resolve()
        return path if ("/" in text or "." in text) and path.is_file() else None
    except (OSError, ValueError, RuntimeError):  # a title can be too long or too odd to be a path
        return None


def _describe(path: Path) -> Paper:
    from nightdesk.papers.fulltext.reading import describe_file  # slow to import

    named = ids.arxiv_id(path.stem)
    try:
        paper = describe_file(path)
    except InputError:
        if not named:
            raise
        return Paper(arxiv_id=named)  # arXiv's own copy, or its abstract, will have to do
    return paper.filled_from(Paper(title=path.stem, arxiv_id=named))


def known_record(project: Project, reference: PaperReference) -> Record | None:
    """The reference's record, if there is one. A bare title finds it only if the year and authors given agree."""
    registry = read_registry(project)
    if reference.record_id:
        return registry.get(reference.record_id)
    record = index_of(registry.records).find(reference.paper)
    if record and not reference.paper.url and contradicts(reference.paper, paper_of(record)):
        return None
    return record


def record_for(project: Project, paper: Paper, file: str | None, priority: Priority | None, source: str) -> Record:
    """The paper's record, which is added if there is none."""
    listed = paper.model_copy(update={"urls": [paper.url] if paper.url else []})
    intake = register(project, [ListedPaper([PaperRequest(listed, asked=True)], file=file)], source, priority)
    return set_file_and_priority(project, [*intake.new, *intake.known][0], file, priority)


def set_file_and_priority(project: Project, record: Record, file: str | None, priority: Priority | None) -> Record:
    changes = {name: value for name, value in (("file", file), ("priority", priority)) if value}
    return update_record(project, record, **changes) if changes else record
