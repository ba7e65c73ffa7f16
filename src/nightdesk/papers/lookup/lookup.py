"""Finds the paper that a request means. "Not found" and "could not look" are different errors."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Protocol

from nightdesk.errors import Deferred, InputError, NightdeskError, OverBudget, SetupError, Throttled, TransientError
from nightdesk.net.service import LONGEST_WAIT_SECONDS, Refused
from nightdesk.papers.lookup import matching
from nightdesk.papers.lookup.pages import WebSearch, describe_page
from nightdesk.papers.metadata import ids
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.services.arxiv import Arxiv
from nightdesk.papers.services.configured import SERVICES
from nightdesk.papers.services.indexes import describe_fault
from nightdesk.settings.project import Project
from nightdesk.text import one_line

log = logging.getLogger(__name__)


class PaperSource(Protocol):
    name: str

    def by_id(self, paper: Paper) -> Paper | None: ...

    def by_title(self, title: str) -> Iterator[list[Paper]]: ...

    def by_topic(self, topic: str) -> list[Paper]: ...


class NotFound(NightdeskError):
    """Every source answered, and none surely has the paper."""

    def __init__(self, message: str, candidates: Sequence[Paper] = ()) -> None:
        listed = "".join(f"\n  {number}. {one_line(paper.label, 300)}" for number, paper in enumerate(candidates, 1))
        super().__init__(f"{message} The closest are:{listed}" if listed else message)
        self.candidates = list(candidates)


class Lookup:
    """Asks the configured sources in turn.

    Its calls block. They raise NotFound, or, if it could not look, Throttled when trying again soon may help and
    Deferred when not. It could not look if arXiv or the paper's own page failed, or every source that might know it.
    Any other source is optional: its failure is only a note, since the indexes often throttle callers with no key.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        kinds: dict[str, Callable[[Project], PaperSource]] = {**SERVICES, "web": WebSearch}
        self.sources: list[PaperSource] = [kinds[name](project) for name in dict.fromkeys(project.config.paper_sources)]
        self._faults: dict[str, NightdeskError] = {}
        """By the source's name, or the page's URL."""

    def find(self, wanted: Paper, *, topic: bool | None = False) -> Paper:
        """The paper's metadata. With `topic` None, the title is a topic if it reads as one and resembles no title."""
        self._faults = {}
        if topic:
            return self._by_topic(wanted)
        if wanted.arxiv_id or wanted.doi:
            found = self._by_id(wanted)
            if found and not matching.could_be(wanted.title, found):
                log.warning('The link given for "%s" leads to %s. Check it.', wanted.title, found.label)
            if found:
                return found
        if wanted.arxiv_id:
            raise self._not_found(wanted, f"There is no paper arXiv:{wanted.arxiv_id}. Check the id.")
        if wanted.url:
            return self._by_page(wanted.model_copy(update={"urls": wanted.urls or [wanted.url]}))
        return self._by_title(wanted, may_be_topic=topic is None and matching.reads_as_topic(wanted.title))

    def _by_id(self, wanted: Paper) -> Paper | None:
        found = None
        for source in [Arxiv(self.project)] if wanted.arxiv_id else self.sources:
            with self._noting_faults(source.name):
                if known := source.by_id(wanted):
                    found = found.filled_from(known) if found else known
            if found and (found.arxiv_id or (found.abstract and found.pdf_url)):
                break
        return found and self._with_arxiv_metadata(found.filled_from(wanted.model_copy(update={"venue": None})))

    def _by_page(self, wanted: Paper) -> Paper:
        """The paper at its URL. If the page is only about the paper, as a project's site is, search for the title."""
        page, why = None, ""
        for url in [url for url in wanted.urls if ids.url_key(url) or not wanted.title][:3]:
            with self._noting_faults(url):
                try:
                    described = describe_page(self.project, url)
                except InputError as error:
                    why = f"{str(error).rstrip('.')}."
                    continue
                if matching.could_be(wanted.title, described):
                    page = described.filled_from(wanted)
                    break
        if page and (page.pdf_url or page.arxiv_id or page.doi):
            return self._with_arxiv_metadata(page)
        named = wanted if wanted.title else page
        if not named or not named.title:
            raise self._not_found(
                wanted, f"No paper could be read at {wanted.urls[0]}. {why} Give its title, id or file instead."
            )
        try:
            return self._by_title(named)
        except (NotFound, Throttled, Deferred):
            if page:
                return page
            raise

    def _by_title(self, wanted: Paper, *, may_be_topic: bool = False) -> Paper:
        seen: list[Paper] = []
        for source in self.sources:
            with self._noting_faults(source.name):
                for hits in source.by_title(wanted.title):
                    choice = matching.choose(wanted, hits)
                    if choice.paper:
                        return self._with_arxiv_metadata(choice.paper)
                    if choice.tied:
                        advice = "Give the year, an author or the link."
                        raise NotFound(f'Several papers could be "{wanted.title}". {advice}', choice.candidates[:10])
                    seen += hits
                if any(matching.is_near(wanted.title, hit.title) for hit in seen):
                    may_be_topic = False  # it is a title, if a mistyped one
                if may_be_topic and (about := self._best_for_topic(source, wanted)):
                    return about
        names = ", ".join(source.name for source in self.sources if source.name not in self._faults)
        message = f'No paper is surely "{wanted.title}" (looked in: {names}). Give its exact title or its link.'
        raise self._not_found(wanted, message, matching.likeliest(wanted.title, seen))

    def _by_topic(self, wanted: Paper) -> Paper:
        for source in self.sources:
            with self._noting_faults(source.name):
                if about := self._best_for_topic(source, wanted):
                    return about
        raise self._not_found(wanted, f'No paper is about "{wanted.title}". Try fewer or other words.')

    def _best_for_topic(self, source: PaperSource, wanted: Paper) -> Paper | None:
        if paper := matching.choose_for_topic(wanted, source.by_topic(wanted.title)):
            log.info('For the topic "%s", chose %s.', wanted.title, paper.label)
        return paper and self._with_arxiv_metadata(paper)

    def _with_arxiv_metadata(self, paper: Paper) -> Paper:
        """The paper with arXiv's own metadata if that can be had, since it has the version and any withdrawal."""
        arxiv = next((source for source in self.sources if isinstance(source, Arxiv)), None)
        if arxiv and paper.arxiv_id and not paper.version and arxiv.name not in self._faults:
            with suppress(TransientError, Deferred, Refused):
                return (arxiv.by_id(paper) or paper).filled_from(paper)
        return paper

    @contextmanager
    def _noting_faults(self, name: str) -> Iterator[None]:
        try:
            yield
        except (TransientError, Deferred, SetupError) as fault:
            self._faults[name] = fault
        except Refused as refusal:
            log.warning("%s", refusal)

    def _could_not_look(self, wanted: Paper) -> bool:
        optional = {source.name for source in self.sources} - {Arxiv.name}
        if any(name not in optional or isinstance(fault, OverBudget) for name, fault in self._faults.items()):
            return True
        might_know = optional - {WebSearch.name} if wanted.doi else {source.name for source in self.sources}
        return bool(self._faults) and might_know <= self._faults.keys()

    def _not_found(self, wanted: Paper, message: str, candidates: Sequence[Paper] = ()) -> NightdeskError:
        """The error for a look-up that found nothing, which tells "not found" from "could not look"."""
        causes = [describe_fault(name, fault, self.project) for name, fault in self._faults.items()]
        if not self._could_not_look(wanted):
            return NotFound(" ".join([message, *causes]), candidates)
        message, faults = " ".join(["Could not look the paper up.", *causes]), self._faults.values()
        waits = [fault.retry_after for fault in faults if isinstance(fault, TransientError)]
        soon = [wait for wait in waits if wait <= LONGEST_WAIT_SECONDS]
        return Throttled(message, max(soon)) if soon else Deferred(message)
