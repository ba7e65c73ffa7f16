"""Semantic Scholar, OpenAlex and Crossref. Any field of their replies may be null or missing."""

import html
import re
from collections.abc import Iterator
from typing import Any, Literal
from urllib.parse import quote

from nightdesk.errors import Deferred, NightdeskError, Throttled
from nightdesk.net.service import Service
from nightdesk.papers.metadata import ids
from nightdesk.papers.metadata.paper import Paper
from nightdesk.settings.project import Project
from nightdesk.text import one_line

Relation = Literal["references", "citations"]
ResultsPage = tuple[list[Paper], str | None]
"""Some papers, and the cursor of the next page if there is one."""

HITS = 10
_QUERY_LENGTH = 300
_KEY_VARIABLES = {"Semantic Scholar": "SEMANTIC_SCHOLAR_API_KEY", "OpenAlex": "OPENALEX_API_KEY"}
_KNOWN_DOI = "10.1038/nature14539"
"""For a probe. Looking up one work by its id is free everywhere."""
_RETRACTION_NOTICES = ("retraction", "withdrawal", "removal")
_RETRACTED_TITLE = re.compile(r"(?:RETRACTED|WITHDRAWN)(?: ARTICLE)?:")


def describe_fault(source: str, fault: NightdeskError, project: Project) -> str:
    """Why a source gave no answer, with the fix if it is one that throttles callers who have no key."""
    variable = _KEY_VARIABLES.get(source)
    if variable and variable not in project.keys and isinstance(fault, Throttled | Deferred):
        return f"{fault} Set {variable}, which is free, or leave it out of `paper_sources`."
    return str(fault)


def _request_interval(project: Project, seconds: float) -> float:
    """The time between requests. Turning arXiv's delay down, for a mirror or a test, turns this down too."""
    return min(seconds, project.config.arxiv_delay_seconds)


class SemanticScholar:
    name = "Semantic Scholar"
    _FIELDS = "title,authors,year,venue,abstract,externalIds,openAccessPdf,publicationDate,citationCount,url"

    def __init__(self, project: Project) -> None:
        self.service = Service(project, self.name, project.user.semanticscholar_url, _request_interval(project, 1))
        if key := project.keys.get(_KEY_VARIABLES[self.name]):
            self.service.headers["x-api-key"] = key

    def probe(self) -> None:
        self.service.get(f"/graph/v1/paper/DOI:{_KNOWN_DOI}", {"fields": "title"})

    def by_id(self, paper: Paper) -> Paper | None:
        name = self._id(paper)
        found = self._get(name) if name else {}
        return self._paper(found) if found.get("title") else None

    def by_title(self, title: str) -> Iterator[list[Paper]]:
        if len(title.split()) > 2:  # `match` gives one hit, which cannot show that a short name has namesakes
            yield self._hits("search/match", query=title[:_QUERY_LENGTH])
        else:
            yield self.by_topic(title)

    def by_topic(self, topic: str, limit: int = HITS) -> list[Paper]:
        return self._hits("search", query=topic[:_QUERY_LENGTH].replace("-", " "), limit=limit)

    def linked(self, paper: Paper, relation: Relation, cursor: str | None) -> ResultsPage | None:
        """A page of references or citations. None if the paper is unknown, or its publisher withholds the list."""
        name = self._id(paper)
        page = self._get(f"{name}/{relation}", offset=cursor or 0, limit=500) if name else {}
        if page.get("data") is None:
            return None
        found = [_at(item, "citedPaper" if relation == "references" else "citingPaper") for item in page["data"]]
        following = page.get("next")
        return [self._paper(item) for item in found if _at(item, "title")], str(following) if following else None

    def _id(self, paper: Paper) -> str | None:
        return f"ARXIV:{paper.arxiv_id}" if paper.arxiv_id else paper.doi and f"DOI:{quote(paper.doi)}"

    def _get(self, path: str, **parameters: str | int) -> dict[str, Any]:
        return self.service.json(f"/graph/v1/paper/{path}", parameters | {"fields": self._FIELDS})

    def _hits(self, path: str, **parameters: str | int) -> list[Paper]:
        return [self._paper(item) for item in self._get(path, **parameters).get("data") or [] if item]

    def _paper(self, item: dict[str, Any]) -> Paper:
        doi = _text(item, "externalIds", "DOI")
        return Paper(
            title=_text(item, "title"),
            authors=[name for author in item.get("authors") or [] if (name := _text(author, "name"))],
            year=item.get("year"),
            published=item.get("publicationDate"),
            arxiv_id=ids.arxiv_id(_text(item, "externalIds", "ArXiv") or doi),
            doi=ids.doi(doi),
            urls=_urls(item.get("url")),
            pdf_url=ids.web_url(_text(item, "openAccessPdf", "url")),
            venue=_text(item, "venue") or None,
            abstract=_text(item, "abstract"),
            citation_count=item.get("citationCount"),
        )


class OpenAlex:
    name = "OpenAlex"
    _FIELDS = (
        "id,doi,title,publication_year,publication_date,authorships,primary_location,best_oa_location,locations,"
        "abstract_inverted_index,cited_by_count,is_retracted"
    )

    def __init__(self, project: Project) -> None:
        self.service = Service(project, self.name, project.user.openalex_url, _request_interval(project, 0.1))
        self.service.throttle_statuses |= {403}  # its answer to a caller that goes too fast
        if key := project.keys.get(_KEY_VARIABLES[self.name]):
            self.service.credentials["api_key"] = key

    def probe(self) -> None:
        self.service.get(f"/works/https://doi.org/{_KNOWN_DOI}", {"select": "id"})

    def by_id(self, paper: Paper) -> Paper | None:
        work = self._work(paper)
        return self._paper(work) if work.get("title") else None

    def by_title(self, title: str) -> Iterator[list[Paper]]:
        yield self.by_topic(title)

    def by_topic(self, topic: str, limit: int = HITS) -> list[Paper]:
        query = one_line(re.sub(r"[^\w\s-]", " ", topic.lower()))  # capitals and punctuation are its operators
        return self._page({"search": query[:_QUERY_LENGTH], "per-page": limit})[0]

    def linked(self, paper: Paper, relation: Relation, cursor: str | None) -> ResultsPage | None:
        if not (work := _text(self._work(paper), "id").rpartition("/")[2]):
            return None
        link = "cited_by" if relation == "references" else "cites"
        order = {"sort": "cited_by_count:desc", "per-page": 100, "cursor": cursor or "*"}
        return self._page({"filter": f"{link}:{work}"} | order)

    def _work(self, paper: Paper) -> dict[str, Any]:
        doi = paper.doi or (paper.arxiv_id and f"10.48550/arxiv.{paper.arxiv_id}")
        return self.service.json(f"/works/https://doi.org/{quote(doi, '')}", {"select": self._FIELDS}) if doi else {}

    def _page(self, parameters: dict[str, Any]) -> ResultsPage:
        page = self.service.json("/works", parameters | {"select": self._FIELDS})
        works = [work for work in page.get("results") or [] if _at(work, "title")]
        return [self._paper(work) for work in works], _at(page, "meta", "next_cursor") if works else None

    def _paper(self, work: dict[str, Any]) -> Paper:
        places = [work.get("best_oa_location"), work.get("primary_location"), *(work.get("locations") or [])]
        pages = _urls(*(_at(place, "landing_page_url") for place in places))
        authorships = work.get("authorships") or []
        institutions = [_text(each, "display_name") for one in authorships for each in _at(one, "institutions") or []]
        positions = work.get("abstract_inverted_index") or {}
        abstract = sorted((at, word) for word, found in positions.items() for at in found)
        return Paper(
            title=_text(work, "title"),
            authors=[name for one in authorships if (name := _text(one, "author", "display_name"))],
            institutions=list(dict.fromkeys(filter(None, institutions))),
            year=work.get("publication_year"),
            published=work.get("publication_date"),
            arxiv_id=next(filter(None, map(ids.arxiv_id, [_text(work, "doi"), *pages])), None),
            doi=ids.doi(_text(work, "doi")),
            urls=pages[:3],
            pdf_url=next(iter(_urls(*(_at(place, "pdf_url") for place in places))), None),
            venue=_text(work, "primary_location", "source", "display_name") or None,
            abstract=one_line(" ".join(word for _, word in abstract)),
            citation_count=work.get("cited_by_count"),
            withdrawn=bool(work.get("is_retracted")),
        )


class Crossref:
    name = "Crossref"

    def __init__(self, project: Project) -> None:
        self.service = Service(project, self.name, project.user.crossref_url, _request_interval(project, 1))
        if project.user.contact_email:
            self.service.credentials["mailto"] = project.user.contact_email

    def probe(self) -> None:
        self.service.get(f"/works/{_KNOWN_DOI}")

    def by_id(self, paper: Paper) -> Paper | None:
        item = self.service.json(f"/works/{quote(paper.doi, '')}").get("message") if paper.doi else None
        return self._paper(item) if item else None

    def by_title(self, title: str) -> Iterator[list[Paper]]:
        yield self.by_topic(title)

    def by_topic(self, topic: str, limit: int = HITS) -> list[Paper]:
        reply = self.service.json("/works", {"query.title": topic[:_QUERY_LENGTH], "rows": limit})
        return [self._paper(item) for item in _at(reply, "message", "items") or []]

    def _paper(self, item: dict[str, Any]) -> Paper:
        people = item.get("author") or []
        names = [_text(one, "name") or one_line(f"{_text(one, 'given')} {_text(one, 'family')}") for one in people]
        pdfs = [link.get("URL") for link in item.get("link") or [] if link.get("content-type") == "application/pdf"]
        has_notice = any(_at(notice, "type") in _RETRACTION_NOTICES for notice in item.get("updated-by") or [])
        return Paper(
            title=": ".join(filter(None, [_text(item, "title", 0), _text(item, "subtitle", 0)])),
            authors=list(filter(None, names)),
            year=_at(item, "issued", "date-parts", 0, 0),
            doi=ids.doi(_text(item, "DOI")),
            urls=_urls(_at(item, "resource", "primary", "URL")),
            pdf_url=next(iter(_urls(*pdfs)), None),
            venue=_text(item, "container-title", 0) or None,
            abstract=_text(item, "abstract").removeprefix("Abstract "),
            citation_count=item.get("is-referenced-by-count"),
            withdrawn=has_notice or bool(_RETRACTED_TITLE.match(_text(item, "title", 0))),
        )


def _at(data: Any, *path: str | int) -> Any:
    for step in path:
        try:
            data = data[step]
        except (LookupError, TypeError):
            return None
    return data


def _text(data: Any, *path: str | int) -> str:
    """The string at that path without the publisher's markup, or ""."""
    value = _at(data, *path)
    if not isinstance(value, str):
        return ""
    spaced = re.sub(r"</(?:jats:)?(?:p|title)>", " ", value)
    return one_line(
        html.unescape(re.sub(r"</?(?:\w{1,8}:[\w-]+|i|b|em|p|su[bp]|scp)(?: [^<>]{0,200})?/?>", "", spaced))
    )


def _urls(*values: object) -> list[str]:
    return list(dict.fromkeys(url for value in values if isinstance(value, str) and (url := ids.web_url(value))))
