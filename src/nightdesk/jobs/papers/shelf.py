"""Where summaries lie: the name for a new one, and those that exist already, here or in another project's library."""

import logging
import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from urllib.parse import quote, unquote

from nightdesk.decoding import read_text
from nightdesk.engine.evidence_file import read_evidence
from nightdesk.errors import InputError
from nightdesk.jobs.papers.summary import is_unedited
from nightdesk.jobs.papers.summary_project import describe_project
from nightdesk.scholar import ids, titles
from nightdesk.scholar.identity import Index
from nightdesk.scholar.paper import Paper
from nightdesk.scholar.records import index_of
from nightdesk.settings.project import Project, other_projects
from nightdesk.settings.schema import WriterName
from nightdesk.stores.files import create_file
from nightdesk.stores.registry import read_registry
from nightdesk.stores.reports import evidence_path
from nightdesk.text import link, slug

log = logging.getLogger(__name__)

THIN = ("abstract", "page")
_MAX_BYTES = 5 * 2**20
_NAME_LENGTH = 60
_RELATIVE_LINK = re.compile(r"(?<=\]\()(?![a-z]+:|[#/])[^()\s#]{1,1000}")


@dataclass(frozen=True)
class Summary:
    path: Path
    writer: WriterName | None = None
    coverage: str | None = None
    untouched: bool = False
    """We wrote it, and nobody has edited it since."""

    @classmethod
    def at(cls, path: Path) -> "Summary":
        with suppress(InputError):
            evidence = read_evidence(path)
            return cls(path, evidence.writer, evidence.extra.get("coverage"), is_unedited(path))
        return cls(path)


def free_path(project: Project, paper: Paper) -> Path:
    """`{short-name}-summary.md`. A name that is taken gains the year, then a number."""
    title = titles.split_credit(paper.title)[0]
    name = slug(titles.short_name(title) or title or paper.arxiv_id or "", _NAME_LENGTH + 1, fallback="paper")
    if len(name) > _NAME_LENGTH:
        name = name.rpartition("-")[0] or name
    names = chain([name], [f"{name}-{paper.year}"] if paper.year else [], (f"{name}-{number}" for number in count(2)))
    paths = (project.root / project.config.summary_output_dir / f"{name}-summary.md" for name in names)
    return next(path for path in paths if not path.is_symlink() and not path.exists())


def summary_here(project: Project, paper: Paper) -> Summary | None:
    """A summary of the paper that the registry does not know of: the user's own, or ours from a run that died."""
    index: Index[Path] = Index()
    for path in sorted((project.root / project.config.summary_output_dir).glob("*.md")):
        if about := _subject(path):
            index.add(about, path)
    found = index.find(paper)
    return Summary.at(found) if found else None


def _subject(path: Path) -> Paper | None:
    """The paper that a file summarises, if it is in the summaries' format."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            top, is_summary, _ = file.read(20_000).partition("\n## Executive Summary")
    except OSError:
        return None
    if not (is_summary and (title := re.match(r"\s*# (.+)", top))):
        return None
    facts = re.findall(r"^[-* ]{0,4}(?:arXiv|Source|Published|DOI):\*{0,2} (.*)", top, re.MULTILINE)
    return Paper(
        title=title[1],
        arxiv_id=next(filter(None, map(ids.arxiv_id, facts)), None),
        doi=next(filter(None, (ids.doi(fact.partition("](")[0]) for fact in facts)), None),
    )


def borrow(project: Project, paper: Paper, writer: WriterName) -> Summary | None:
    """Copy the paper's summary from another project's library, unless `writer` would write a better one."""
    for library in other_projects(project):
        try:
            if (theirs := _summary_in(library, paper)) and not (theirs.writer == "extractive" and writer == "claude"):
                path = free_path(project, paper)
                if create_file(path, _as_borrowed(theirs.path, path, describe_project(library)[0])):
                    log.info("Reused the summary in the library %s.", library.root)
                    return replace(theirs, path=path, untouched=False)
        except InputError as error:
            log.warning("The library %s is left out: %s", library.root, error)
    return None


def _summary_in(library: Project, paper: Paper) -> Summary | None:
    record = index_of(read_registry(library).records).find(paper)
    path = (library.root / ((record and record.summary_path) or "")).resolve()
    found = Summary.at(path) if path.suffix == ".md" and path.is_file() else summary_here(library, paper)
    return found if found and found.path.resolve().is_relative_to(library.root) else None


def _as_borrowed(original: Path, copy: Path, library: str) -> str:
    """Says whose project it speaks of, and keeps its links working."""

    def from_copy(target: Path) -> str:
        return os.path.relpath(target, copy.parent).replace(os.sep, "/")

    text = read_text(original, _MAX_BYTES)
    text = _RELATIVE_LINK.sub(lambda match: quote(from_copy(original.parent / unquote(match[0]))), text)
    title, _, body = text.lstrip().partition("\n")
    checked = " Its evidence file lies there too." if evidence_path(original).exists() else ""
    note = (
        f"> Reused from {link(library, from_copy(original))}, so its Relevance section is about that project.{checked}"
    )
    return f"{title}\n\n{note}\n{body}"
