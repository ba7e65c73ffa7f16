"""arXiv: the `arxiv` package builds queries and reads feeds, and our `Service` carries them."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, Literal

import arxiv

from nightdesk.errors import Throttled, TransientError
from nightdesk.net.service import Refused, Service, TooLarge
from nightdesk.papers.metadata import ids, titles
from nightdesk.papers.metadata.paper import Paper
from nightdesk.settings.project import Project
from nightdesk.text import one_line

log = logging.getLogger(__name__)

MAX_DOWNLOAD_BYTES = 50 * 2**20
IDS_A_REQUEST = 100
HITS = 25
_PAGE = 200
_KNOWN_ID = "1706.03762"
_QUERY_WORDS = 12
_WITHDRAWN = r"withdrawn(?! from (?!arxiv))"  # "withdrawn from ICLR" is still on arXiv
_WITHDRAWAL_NOTE = re.compile(rf"\b{_WITHDRAWN}|\bwe (?:have decided to |are |hereby )?withdraw", re.IGNORECASE)
_WITHDRAWAL_ABSTRACT = re.compile(
    rf"^\W*withdrawn|\b(?:paper|article|manuscript|submission|preprint) (?:has been|is|was) {_WITHDRAWN}", re.IGNORECASE
)


class Arxiv:
    """Calls block. When arXiv could not be asked they raise a TransientError, or Deferred if it wants a long pause."""

    name = "arXiv"

    def __init__(self, project: Project) -> None:
        self.service = Service(project, self.name, project.user.arxiv_url, project.config.arxiv_delay_seconds)

    def probe(self) -> None:
        _check_feed(self.service.get("/api/query", {"id_list": _KNOWN_ID}) or b"")

    def by_ids(self, arxiv_ids: Iterable[str]) -> dict[str, Paper]:
        """The papers that exist, asked for in batches. Each is cached by itself, so one batch serves later calls."""
        wanted = list(dict.fromkeys(arxiv_ids))
        found = {}
        for arxiv_id in wanted:
            if cached := self.service.recall(arxiv_id):
                found[arxiv_id] = Paper.model_validate_json(cached)
        missing = [each for each in wanted if each not in found]
        for start in range(0, len(missing), IDS_A_REQUEST):
            for paper in self._batch(missing[start : start + IDS_A_REQUEST]):
                if paper.arxiv_id:
                    found[paper.arxiv_id] = paper
                    self.service.remember(paper.arxiv_id, paper.model_dump_json().encode())
        return found

    def by_id(self, paper: Paper) -> Paper | None:
        return self.by_ids([paper.arxiv_id]).get(paper.arxiv_id) if paper.arxiv_id else None

    def by_title(self, title: str) -> Iterator[list[Paper]]:
        """Hits for ever looser queries, each sent only if the caller goes on."""
        phrases = [" ".join(titles.words(text)) for text in (title, titles.short_name(title) or "")]
        queries = [f'ti:"{phrase}"' for phrase in phrases if phrase]
        if len(keywords := titles.keywords(title)[:_QUERY_WORDS]) > 1:
            queries.append(" OR ".join(f"ti:{word}" for word in keywords))
        return (self.search(query) for query in dict.fromkeys(queries))

    def by_topic(self, topic: str, limit: int = HITS) -> list[Paper]:
        return self.search(topic_query(topic), limit) if titles.keywords(topic) else []

    def by_any_word(self, topic: str, limit: int) -> list[Paper]:
        """The best hits for a long query, such as a question, whose words few papers would all have."""
        return self.search(topic_query(topic).replace(" AND ", " OR "), limit) if titles.keywords(topic) else []

    def search(self, query: str, limit: int = HITS, *, newest: bool = False) -> list[Paper]:
        order = arxiv.SortCriterion.SubmittedDate if newest else arxiv.SortCriterion.Relevance
        return self._results(arxiv.Search(query=query, max_results=limit, sort_by=order))

    def html(self, arxiv_id: str, version: str | None = None) -> bytes | None:
        """The paper as HTML, or None if arXiv has none."""
        return self._download("html", arxiv_id, version)

    def pdf(self, arxiv_id: str, version: str | None = None) -> bytes | None:
        """What arXiv serves as the paper's PDF, which may be corrupt, or None if it has none."""
        return self._download("pdf", arxiv_id, version)

    def address(self, form: Literal["html", "pdf"], arxiv_id: str, version: str | None = None) -> str:
        """The public address of a download, to cite."""
        return f"https://arxiv.org/{form}/{arxiv_id}{version or ''}"

    def _download(self, form: str, arxiv_id: str, version: str | None) -> bytes | None:
        try:
            return self.service.get(f"/{form}/{arxiv_id}{version or ''}", limit=MAX_DOWNLOAD_BYTES)
        except TooLarge as error:
            log.warning("The %s of %s is not read: %s", form.upper(), arxiv_id, error)
            return None
        except TransientError as fault:  # if it lasts, the paper should wait as it does when throttled, not fail
            raise Throttled(str(fault), fault.retry_after) from None

    def _batch(self, arxiv_ids: list[str]) -> list[Paper]:
        with suppress(Refused):
            return self._results(arxiv.Search(id_list=arxiv_ids, max_results=len(arxiv_ids)))
        half = len(arxiv_ids) // 2  # one id that arXiv finds malformed spoils its whole batch
        return self._batch(arxiv_ids[:half]) + self._batch(arxiv_ids[half:]) if half else []

    def _results(self, search: Any) -> list[Paper]:
        client: Any = arxiv.Client(page_size=min(search.max_results, _PAGE), delay_seconds=0, num_retries=0)
        client.query_url_format = "/api/query?{}"
        client._session = SimpleNamespace(get=self._feed)  # the package has no public way to set a timeout
        try:
            return [_paper(result) for result in client.results(search)]
        except arxiv.UnexpectedEmptyPageError:
            raise TransientError("arXiv sent an empty page in the middle of its results.") from None
        except ValueError as error:
            raise TransientError(f"arXiv sent a feed that cannot be read: {error}.") from None

    def _feed(self, path: str, **_: object) -> SimpleNamespace:
        kept = self.service.recall(path)
        body = kept or self.service.get(path) or b""
        _check_feed(body)
        if not kept and b"<entry" in body:
            self.service.remember(path, body)
        return SimpleNamespace(status_code=200, content=body)


def _check_feed(body: bytes) -> None:
    """Raise unless the body is a whole feed. arXiv sends its error pages with HTTP 200 too."""
    if b"rate exceeded" in body[:200].lower():
        raise Throttled("arXiv is throttling requests (rate exceeded).")
    if b"<feed" not in body[:1000] or b"</feed>" not in body[-200:]:
        raise TransientError("arXiv answered with an error page or a broken feed instead of results.")


def topic_query(topic: str) -> str:
    return " AND ".join(f"all:{word}" for word in titles.keywords(topic)[:_QUERY_WORDS])


def _paper(result: Any) -> Paper:
    abstract, comment = one_line(result.summary), one_line(result.comment or "")
    if not (arxiv_id := ids.arxiv_id(result.entry_id)):
        raise TransientError(f"arXiv answered with an error instead of results: {one_line(abstract, 200)}.")
    return Paper(
        title=one_line(result.title),
        authors=[name for author in result.authors if (name := one_line(author.name))],
        institutions=list(dict.fromkeys(one_line(place) for author in result.authors for place in author.affiliation)),
        year=result.published.year,
        published=result.published.date().isoformat(),
        arxiv_id=arxiv_id,
        version=ids.arxiv_version(result.entry_id),
        doi=ids.doi(result.doi or ""),
        urls=[f"https://arxiv.org/abs/{arxiv_id}"],
        pdf_url=result.pdf_url,
        venue=one_line(result.journal_ref or "") or None,
        abstract=abstract,
        comment=comment,
        categories=list(dict.fromkeys(filter(None, [result.primary_category, *result.categories]))),
        withdrawn=bool(_WITHDRAWAL_NOTE.search(comment) or _WITHDRAWAL_ABSTRACT.search(abstract)),
    )
