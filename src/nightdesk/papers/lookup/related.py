"""The papers that one paper cites, and those that cite it."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from nightdesk.errors import Deferred, InputError, NightdeskError, TransientError
from nightdesk.net.service import Refused
from nightdesk.papers.metadata.identity import IdentityIndex
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.services.indexes import OpenAlex, Relation, SemanticScholar
from nightdesk.settings.project import Project

log = logging.getLogger(__name__)

MOST_FOLLOWED = 1000
_MOST_PAGES = 50
_TRIES = 3

T = TypeVar("T")


@dataclass
class LinkedPapers:
    source: str
    papers: list[Paper] = field(default_factory=list)
    """The most cited first."""
    whole: bool = False
    """Whether the source's list was read to its end."""
    fault: NightdeskError | None = None


def linked_papers(project: Project, paper: Paper, relation: Relation) -> LinkedPapers:
    """The paper's references or citations, from the first source that gives them.

    If every source breaks off, it is the longest part that was read.
    """
    kinds: dict[str, type[SemanticScholar | OpenAlex]] = {"semanticscholar": SemanticScholar, "openalex": OpenAlex}
    sources = [kinds[name](project) for name in project.config.paper_sources if name in kinds]
    if not sources:
        raise InputError("Only semanticscholar and openalex know citations. Add one of them to `paper_sources`.")
    tried = []
    for source in sources:
        tried.append(linked := _follow(project, source, paper, relation))
        if linked.papers and not linked.fault:
            return linked
    best = max(tried, key=lambda linked: (len(linked.papers), linked.whole))
    faults = " ".join(str(linked.fault) for linked in tried if linked.fault)
    if best.papers:
        log.warning("The list of %s is incomplete. %s", relation, faults)
    elif faults:
        raise Deferred(f"Could not look up the {relation}. {faults}")
    elif not best.whole:
        raise NightdeskError(f"{paper.label} is not known to {' or '.join(each.name for each in sources)}.")
    return best


def with_retries(project: Project, call: Callable[[], T]) -> T:
    """Call again after a transient error. It is for commands that run no flow, and so have no task to retry."""
    for attempt in range(1, _TRIES):
        try:
            return call()
        except TransientError:
            time.sleep(project.user.retry_seconds * attempt)
    return call()


def _follow(project: Project, source: SemanticScholar | OpenAlex, paper: Paper, relation: Relation) -> LinkedPapers:
    linked, cursor = LinkedPapers(source.name), None
    index: IdentityIndex[Paper] = IdentityIndex()
    try:
        for _ in range(_MOST_PAGES):
            if not (page := with_retries(project, partial(source.linked, paper, relation, cursor))):
                break
            papers, cursor = page
            for each in papers:
                if not index.find(each):
                    index.add(each, each)
                    linked.papers.append(each)
            linked.whole = cursor is None
            if linked.whole or len(linked.papers) >= MOST_FOLLOWED:
                break
    except (TransientError, Deferred, Refused) as fault:
        linked.fault = fault
    linked.papers.sort(key=lambda each: (each.url is None, -(each.citation_count or 0)))
    return linked
