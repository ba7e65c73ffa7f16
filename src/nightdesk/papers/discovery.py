"""Picks new arXiv papers for a project, and never the same one twice."""

import logging
import re
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from pydantic import BaseModel

from nightdesk.errors import InputError
from nightdesk.papers.affinity import Affinity, rank_by_affinity
from nightdesk.papers.fulltext import held
from nightdesk.papers.lists.requests import PaperRequest
from nightdesk.papers.metadata import titles
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.registry.file import Record, read_registry, registry_path
from nightdesk.papers.registry.intake import ListedPaper, register
from nightdesk.papers.registry.records import index_of, paper_of
from nightdesk.papers.services.arxiv import Arxiv, topic_query
from nightdesk.papers.summary.project import describe_project
from nightdesk.settings.project import Project
from nightdesk.settings.schema import Priority
from nightdesk.storage.jsonl import JsonLines, edit_lines, read_lines, timestamp
from nightdesk.text import count, one_line

log = logging.getLogger(__name__)

SOURCE = "discover"
NEWEST = 200
"""How many papers are read for each topic."""
NOTHING_TO_FOLLOW = (
    "No topics or categories are set. Add `topics: [agent memory]` or `categories: [cs.AI]` to nightdesk.yaml."
)
_MOST_INTERESTS = 300
_CATEGORY = re.compile(r"([a-z]+(?:-[a-z]+)?)(?:\.([a-z-]+|\*))?", re.IGNORECASE)


class DiscoveredPaper(BaseModel):
    title: str
    arxiv_id: str
    url: str
    published: str | None
    score: float
    why: str
    id: str | None = None
    """Its record in the registry."""


def queries(topics: Sequence[str], categories: Sequence[str]) -> dict[str, str]:
    """arXiv's query for each topic within the categories, or one for the categories alone."""
    within = " OR ".join(f"cat:{_category(category)}" for category in categories)
    if empty := [topic for topic in topics if not titles.keywords(topic)]:
        raise InputError(f"The topic {empty[0]!r} has no word to search for. Reword it.")
    if not topics:
        return {"": within} if within else {}
    return {topic: f"({within}) AND {topic_query(topic)}" if within else topic_query(topic) for topic in topics}


def _category(written: str) -> str:
    if not (match := _CATEGORY.fullmatch(written.strip())):
        raise InputError(f"{written!r} is not an arXiv category. Write one such as cs.AI or quant-ph.")
    archive, subject = match[1].lower(), match[2]
    if not subject:
        return archive
    return f"{archive}.{subject.upper() if len(subject) == 2 else subject.lower()}"  # cs.AI, but physics.optics


def choose(
    project: Project, found: dict[str, list[Paper]], limit: int, days: int | None = None
) -> list[DiscoveredPaper]:
    """The best of what each topic `found`, leaving out what the project has or was offered before."""
    records = read_registry(project).records
    known, offered = index_of(records), _offered(read_lines(project, _offered_path(project)))
    since = (project.now() - timedelta(days=days)).date().isoformat() if days else ""
    topic_of: dict[str | None, str] = {}
    new = []
    for topic, papers in found.items():
        for paper in papers:
            is_seen = paper.arxiv_id in topic_of or paper.arxiv_id in offered or known.find(paper)
            topic_of.setdefault(paper.arxiv_id, topic)
            if not (is_seen or paper.withdrawn) and (paper.published or "") >= since:
                new.append(paper)
    library = _library(project, records)
    _, description = describe_project(project)
    stated_interests = [Paper(abstract=description), *(Paper(title=topic) for topic in found if topic)]
    log.info("Ranking %s against the project and %s.", count(len(new), "new paper"), count(len(library), "known paper"))
    return [
        DiscoveredPaper(
            title=ranked.paper.title,
            arxiv_id=str(ranked.paper.arxiv_id),
            url=str(ranked.paper.url),
            published=ranked.paper.published,
            score=round(ranked.score, 4),
            why=_why(ranked, topic_of[ranked.paper.arxiv_id], library),
        )
        for ranked in rank_by_affinity([*stated_interests, *library], new, limit)
        if ranked.score > 0 or topic_of[ranked.paper.arxiv_id]
    ]


def offer(
    project: Project, picks: list[DiscoveredPaper], found: dict[str, list[Paper]], priority: Priority
) -> list[DiscoveredPaper]:
    """Register the picks as pending, and note that they were offered, which outlasts deleting their records."""
    papers = {paper.arxiv_id: paper for each in found.values() for paper in each}
    wanted = [ListedPaper([PaperRequest(papers[pick.arxiv_id])], note=pick.why) for pick in picks]
    intake = register(project, wanted, SOURCE, priority)
    record_ids = {record.arxiv_id: record.id for record in [*intake.new, *intake.known]}

    def note(lines: JsonLines) -> None:
        noted = _offered(lines)
        for pick in picks:
            if pick.arxiv_id not in noted:
                lines.append({"arxivId": pick.arxiv_id, "offeredAt": timestamp()})

    edit_lines(project, _offered_path(project), note)
    return [pick.model_copy(update={"id": record_ids.get(pick.arxiv_id)}) for pick in picks]


def _offered_path(project: Project) -> Path:
    return registry_path(project).with_suffix(".offered.jsonl")


def _offered(lines: JsonLines) -> set[str]:
    return {str((line.read() or {}).get("arxivId")) for line in lines}


def _library(project: Project, records: list[Record]) -> list[Paper]:
    """The papers that the user chose, with their abstracts. Our own unread picks would only confirm themselves."""
    chosen = [record for record in records if record.status == "complete" or record.source_doc != SOURCE]
    chosen.sort(key=lambda record: record.status == "complete")  # if there are too many, those summarised stay
    papers = [paper_of(record) for record in chosen[-_MOST_INTERESTS:]]
    on_arxiv = Arxiv(project).by_ids(paper.arxiv_id for paper in papers if paper.arxiv_id)

    def in_full(paper: Paper) -> Paper:
        if paper.arxiv_id in on_arxiv:
            return on_arxiv[str(paper.arxiv_id)]
        document = held.kept(project.root, paper.doi or paper.url or paper.title)
        return document.paper if document else paper

    return [paper for paper in map(in_full, papers) if paper.title]


def _why(ranked: Affinity, topic: str, library: list[Paper]) -> str:
    if topic:
        reasons = [f'Matches the topic "{topic}".']
    else:
        reasons = [f"New in {', '.join(ranked.paper.categories[:2]) or 'your categories'}."]
    if ranked.terms:
        reasons.append(
            f"Shares with your {'project and library' if library else 'project'}: {', '.join(ranked.terms)}."
        )
    if ranked.nearest in library:
        reasons.append(f'Closest to "{one_line(ranked.nearest.title, 90)}".')
    return " ".join(reasons)
