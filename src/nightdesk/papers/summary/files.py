"""Where summaries lie: the name for a new one, and those that exist already."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from nightdesk.errors import InputError
from nightdesk.papers.metadata import ids, titles
from nightdesk.papers.metadata.identity import IdentityIndex
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.summary.job import is_unedited
from nightdesk.report.evidence_file import read_evidence
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName
from nightdesk.text import slug

PARTIAL_COVERAGE = ("abstract", "page")
"""The coverage of a summary that was not written from the full text."""
_NAME_LENGTH = 60


@dataclass(frozen=True)
class Summary:
    path: Path
    writer: WriterName | None = None
    coverage: str | None = None
    unedited: bool = False
    """We wrote it, and nobody has edited it since."""

    @classmethod
    def at(cls, path: Path) -> "Summary":
        with suppress(InputError):
            evidence = read_evidence(path)
            return cls(path, evidence.writer, evidence.extra.get("coverage"), is_unedited(path))
        return cls(path)


def free_path(project: Project, paper: Paper) -> Path:
    """An unused path, `{short-name}-summary.md`. A name that is taken gains the year, then a number."""
    title = titles.split_credit(paper.title)[0]
    name = slug(titles.short_name(title) or title or paper.arxiv_id or "", _NAME_LENGTH + 1, fallback="paper")
    if len(name) > _NAME_LENGTH:
        name = name.rpartition("-")[0] or name
    with_year = [f"{name}-{paper.year}"] if paper.year else []
    numbered = (f"{name}-{number}" for number in count(2))
    folder = project.root / project.config.summary_output_dir
    paths = (folder / f"{each}-summary.md" for each in chain([name], with_year, numbered))
    return next(path for path in paths if not path.is_symlink() and not path.exists())


def summary_here(project: Project, paper: Paper) -> Summary | None:
    """A summary of the paper that the registry does not know of: the user's own, or ours from a run that died."""
    index: IdentityIndex[Path] = IdentityIndex()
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
