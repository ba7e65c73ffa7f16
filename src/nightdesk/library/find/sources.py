"""What `find` searches: a project's reports, summaries and papers, whoever wrote them. Nothing here writes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from nightdesk.decoding import read_bytes, read_text
from nightdesk.documents import pdf
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.document import Document
from nightdesk.papers.registry.file import Registry
from nightdesk.report.listing import evidence_path, list_reports
from nightdesk.settings.project import Project, other_projects
from nightdesk.storage import jsonl
from nightdesk.text import one_line

Kind = Literal["report", "summary", "paper"]
MAX_FILE_BYTES = 5 * 2**20
_NOT_REPORTS = re.compile(r"reports/(queue(-archive)?\.md|(meta|digests)/.*)", re.IGNORECASE)
_NOWHERE = Locator(kind="paper", source="", content_hash="")
_BACK_MATTER = {"sources", "references", "citation", "methodology", "research methodology"}


@dataclass(frozen=True)
class LibraryFile:
    path: Path
    kind: Kind
    root: Path
    """The project that it belongs to."""


class LibraryEntry(NamedTuple):
    """One thing that can be found. A registry holds many, and any other file one."""

    title: str
    address: str | None
    """For a paper, where to read it."""
    passages: list[Passage]


def sources_of(project: Project) -> list[LibraryFile]:
    """The files to search: the project's own, then those of the other projects in `libraries`."""
    first: dict[Path, LibraryFile] = {}
    for each in (project, *other_projects(project)):
        for source in _in_project(each):
            first.setdefault(source.path, source)
    return list(first.values())


def _in_project(project: Project) -> Iterator[LibraryFile]:
    root, config = project.root, project.config
    registry = root / config.registry_path
    places: list[tuple[Kind, Iterable[Path]]] = [
        ("summary", _files(root / config.summary_output_dir, ".md", ".markdown")),
        ("report", _files(root / "reports", ".md", ".markdown")),
        ("report", (listed.path for listed in list_reports(project))),
        ("report", (path for pattern in filter(None, config.analysis_patterns) for path in root.glob(pattern))),
        ("paper", [*held.held_files(root), registry]),
        ("paper", _files(registry.parent, ".pdf") if registry.parent != root else []),
    ]
    for kind, paths in places:
        for path in sorted(paths):
            inside = path.is_relative_to(root) and path.is_file() and path.resolve().is_relative_to(root)
            if inside and not _NOT_REPORTS.fullmatch(path.relative_to(root).as_posix()):
                yield LibraryFile(path, kind, root)


def _files(folder: Path, *suffixes: str) -> Iterator[Path]:
    return (path for path in folder.rglob("*") if path.suffix.lower() in suffixes)


def entries_of(source: LibraryFile) -> list[LibraryEntry]:
    """What can be found in a file. Raises InputError if it cannot be read."""
    path = source.path
    if source.kind != "paper":
        return [_markdown(path)]
    if path.suffix.lower() == ".pdf":
        from nightdesk.papers.fulltext.from_pdf import paper_from_pdf

        document = paper_from_pdf(read_bytes(path, pdf.MAX_BYTES), path)
        return [_paper(document.model_copy(update={"origin": path.relative_to(source.root).as_posix()}))]
    if path.parent == held.folder(source.root):
        return [_paper(kept)] if (kept := held.load(path)) else []
    return list(_registered(path))


def _markdown(path: Path) -> LibraryEntry:
    from nightdesk.documents.extracted import Extracted
    from nightdesk.documents.passages import split_passages

    text = read_text(path, MAX_FILE_BYTES)
    heading = re.search(r"^(?:# |title: )(.+)", text[:5_000], re.MULTILINE)
    title = one_line(re.sub(r"\\(\W)", r"\1", heading[1]), 300).strip("\"' ") if heading else path.stem
    document = Extracted(title=title, pages=[text], verbatim=True)
    passages = split_passages(document, Locator(kind="file", source=path.name, content_hash=""))
    if evidence_path(path).exists():  # ours, so these sections are much the same in every one
        passages = [passage for passage in passages if (passage.locator.section or "").lower() not in _BACK_MATTER]
    return LibraryEntry(title, None, passages)


def _paper(document: Document) -> LibraryEntry:
    from nightdesk.papers.fulltext.passages import pieces_of

    paper = document.paper
    passages = [piece.passage for piece in pieces_of(document) if piece.block.kind != "aside" or piece.block.caption]
    if paper.authors:
        passages.append(Passage(locator=_NOWHERE, text=", ".join(paper.authors[:50])))
    return LibraryEntry(paper.title or document.origin, document.origin, passages)


def _registered(path: Path) -> Iterator[LibraryEntry]:
    """Papers known by their record alone. A line that cannot be read is for `papers status` to report."""
    for record in Registry(jsonl.JsonLines(read_bytes(path, jsonl.MAX_BYTES), str(path))).records:
        details = ", ".join(str(detail) for detail in (record.authors, record.year, record.status) if detail)
        passage = Passage(locator=_NOWHERE, text=f"In the registry: {details}")
        yield LibraryEntry(
            one_line(record.published_title or record.title, 300), next(iter(record.urls), None), [passage]
        )
