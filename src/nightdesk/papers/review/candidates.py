"""Finds the papers that a review might add: in the indexes, and then in the citation graph round the best of them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel

from nightdesk.documents.ranking import rank
from nightdesk.errors import InputError, NightdeskError, Throttled
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.papers.metadata.identity import IdentityIndex
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.services.arxiv import Arxiv
from nightdesk.papers.services.configured import configured_services
from nightdesk.papers.services.indexes import OpenAlex, Relation, SemanticScholar, describe_fault
from nightdesk.settings.project import Project

log = logging.getLogger(__name__)

_SEEDS = 3
_MOST_HITS = 100
_RELATIONS: tuple[Relation, ...] = ("references", "citations")


class Candidates(BaseModel):
    papers: list[Paper] = []
    """Those to screen, the nearest to the question first."""
    found: int = 0
    """How many there were before they were cut to those."""
    from_citations: int = 0
    services: list[str] = []
    """Those that answered."""
    problems: list[str] = []


def find_candidates(
    project: Project, question: str, queries: Sequence[str], chosen: Sequence[Paper], most: int
) -> Candidates:
    """Up to `most` papers besides those already `chosen`. It blocks. A service that fails costs only its own hits."""
    finder = _CandidateFinder(project, chosen)
    for index in finder.indexes:
        for query in queries:
            limit = min(most, _MOST_HITS)
            if not finder.ask(index.name, partial(index.by_topic, query, limit)) and isinstance(index, Arxiv):
                finder.ask(index.name, partial(index.by_any_word, query, limit))
    if not finder.answered:
        raise Throttled(" ".join(["Could not search for papers.", *finder.faults.values()]))
    from_indexes, topic = len(finder.papers), " ".join([question, *queries])
    seeds = [paper for paper in (*chosen[:_SEEDS], *nearest_first(topic, finder.papers)) if paper.arxiv_id or paper.doi]
    for seed in seeds[:_SEEDS]:
        finder.follow_citations(seed)
    return Candidates(
        papers=nearest_first(topic, finder.papers)[:most],
        found=len(finder.papers),
        from_citations=len(finder.papers) - from_indexes,
        services=[index.name for index in finder.indexes if index.name in finder.answered],
        problems=list(finder.faults.values()),
    )


def nearest_first(topic: str, papers: Sequence[Paper]) -> list[Paper]:
    """The papers whose title or abstract shares a word with the topic, best first."""
    passages = []
    for number, paper in enumerate(papers):
        locator = Locator(kind="paper", source=str(number), content_hash="", title=paper.title)
        passages.append(Passage(locator=locator, text=paper.abstract))
    return [papers[int(hit.locator.source)] for hit in rank(topic, passages)]


@dataclass
class _MergedHit:
    paper: Paper
    """With what every index that has it says of it."""


class _CandidateFinder:
    def __init__(self, project: Project, chosen: Sequence[Paper]) -> None:
        self._project = project
        self.indexes = configured_services(project)
        if not self.indexes:
            raise InputError("A search needs arxiv, semanticscholar, openalex or crossref in `paper_sources`.")
        self.answered: set[str] = set()
        self.faults: dict[str, str] = {}
        self._found: list[_MergedHit] = []
        self._known: IdentityIndex[_MergedHit] = IdentityIndex()
        for paper in chosen:
            self._known.add(paper, _MergedHit(paper))

    @property
    def papers(self) -> list[Paper]:
        return [candidate.paper for candidate in self._found]

    def ask(self, service: str, request: Callable[[], list[Paper]]) -> bool:
        """Add what the request finds, and say whether it found anything. A service that has failed is not asked."""
        if service in self.faults:
            return False
        try:
            hits = request()
        except NightdeskError as error:
            self.faults[service] = describe_fault(service, error, self._project)
            log.warning("%s", self.faults[service])
            return False
        self.answered.add(service)
        for hit in hits:
            if hit.title and hit.url:
                self._add(hit)
        return bool(hits)

    def follow_citations(self, seed: Paper) -> None:
        """Add the first page of what the paper cites and of what cites it, from the first index that has each."""
        graphs = [index for index in self.indexes if isinstance(index, SemanticScholar | OpenAlex)]
        for relation in _RELATIONS:
            for graph in graphs:
                if self.ask(graph.name, partial(_first_page, graph, seed, relation)):
                    break

    def _add(self, hit: Paper) -> None:
        if candidate := self._known.find(hit):
            candidate.paper = candidate.paper.filled_from(hit)
        else:
            candidate = _MergedHit(hit)
            self._found.append(candidate)
        self._known.add(hit, candidate)


def _first_page(graph: SemanticScholar | OpenAlex, paper: Paper, relation: Relation) -> list[Paper]:
    page = graph.linked(paper, relation, None)
    return page[0] if page else []
