"""arXiv, Semantic Scholar, OpenAlex and Crossref on one loopback server, answering as the real ones do.

`from tests.support.scholar import scholar` gives a test the fixture. Load the project after it, since it sets
the services' addresses in the environment.
"""

import math
import re
from collections import Counter
from functools import cache
from urllib.parse import unquote
from xml.sax.saxutils import escape, quoteattr

import pytest

from nightdesk.text import digest
from tests.support.loopback import Loopback, Response

SERVICES = ("semanticscholar", "openalex", "crossref")
WELL_FORMED_ID = re.compile(r"(\d{4}\.\d{4,5}|[a-z-]+(\.[A-Z]{2})?/\d{7})(v\d+)?")
FEED = """<?xml version='1.0' encoding='UTF-8'?>
<feed xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/" xmlns:arxiv="http://arxiv.org/schemas/atom"
      xmlns="http://www.w3.org/2005/Atom">
  <title>arXiv Query</title>
  <opensearch:totalResults>{total}</opensearch:totalResults>
  {entries}
</feed>
"""
BAD_ID = "<entry><id>https://arxiv.org/api/errors#incorrect_id_format</id><title>Error</title></entry>"


@pytest.fixture
def scholar(monkeypatch):
    with Scholar() as double:
        for name, value in double.environment.items():
            monkeypatch.setenv(name, value)
        yield double


class Scholar(Loopback):
    """`add` papers to it. `interfere(request)` may return a Response to send instead of the usual one."""

    def __init__(self):
        super().__init__()
        self.papers, self.files, self.references = [], {}, {}
        self.interfere = lambda request: None
        self.page_size = 1000
        self.environment = {f"NIGHTDESK_{name.upper()}_URL": f"{self.url}/{name}" for name in SERVICES} | {
            "NIGHTDESK_ARXIV_URL": self.url,
            "NIGHTDESK_PAPER_SOURCES": ",".join(["arxiv", *SERVICES]),
        }

    def add(self, paper, html=None, pdf=None, references=()):
        """A paper without an arXiv id is known to the other three only."""
        self.papers.append(paper)
        self.files |= {("html", paper.arxiv_id): html, ("pdf", paper.arxiv_id): pdf}
        self.references[paper.title] = list(references)
        return paper

    def asked(self, prefix):
        return [request for request in self.requests if request.path.startswith(prefix)]

    def respond(self, request):
        _, first, rest = (unquote(request.path) + "/").split("/", 2)
        rest = rest.rstrip("/")
        if response := self.interfere(request):
            return response
        if first in SERVICES:
            return getattr(self, first)(rest, request.query)
        if first == "api":
            return self.arxiv(request.query)
        if body := self.files.get((first, re.sub(r"v\d+$", "", rest))):
            return Response(body, headers={"content-type": "application/pdf"} if first == "pdf" else {})
        return Response("<html><title>Not found</title></html>", 404)

    def arxiv(self, query):
        papers = [paper for paper in self.papers if paper.arxiv_id]
        if query.get("id_list"):
            wanted = query["id_list"].split(",")
            if not all(map(WELL_FORMED_ID.fullmatch, wanted)):
                return Response(FEED.format(total=1, entries=BAD_ID), 400)
            papers = [paper for paper in papers if paper.arxiv_id in {re.sub(r"v\d+$", "", each) for each in wanted}]
        else:
            papers = ranked(
                [paper for paper in papers if satisfies(paper, query["search_query"])], query["search_query"]
            )
        if query.get("sortBy") == "submittedDate":
            papers.sort(key=date_of, reverse=True)
        page = papers[int(query.get("start", 0)) :][: int(query.get("max_results", 10))]
        feed = FEED.format(total=len(papers), entries="".join(map(atom_entry, page)))
        return Response(feed, headers={"content-type": "application/atom+xml"})

    def semanticscholar(self, path, query):
        path = path.removeprefix("graph/v1/paper/")
        if path == "search/match":
            best = self.titled(query["query"])[:1]
            return (
                Response({"data": [s2_paper(best[0])]}) if best else Response({"error": "Title match not found"}, 404)
            )
        if path == "search":
            hits = [s2_paper(paper) for paper in self.titled(query["query"])]
            return Response({"total": len(hits), "offset": 0} | ({"data": hits} if hits else {}))
        name, relation = re.fullmatch("(.*?)(?:/(references|citations))?", path).groups()
        paper = next((each for each in self.papers if name in (f"ARXIV:{each.arxiv_id}", f"DOI:{each.doi}")), None)
        if not paper:
            return Response({"error": f"Paper with id {name} not found"}, 404)
        if not relation:
            return Response(s2_paper(paper))
        linked = self.references[paper.title] if relation == "references" else self.citing(paper)
        start = int(query.get("offset", 0))
        end = start + min(int(query.get("limit", 100)), self.page_size)
        key = "citedPaper" if relation == "references" else "citingPaper"
        page = {"offset": start, "data": [{key: s2_paper(each)} for each in linked[start:end]]}
        return Response(page | ({"next": end} if end < len(linked) else {}))

    def openalex(self, path, query):
        if path != "works":
            doi = path.removeprefix("works/").removeprefix("https://doi.org/").lower()
            works = [work for work in map(openalex_work, self.papers) if work["doi"] == f"https://doi.org/{doi}"]
            return Response(works[0]) if works else Response("<!doctype html><title>404 Not Found</title>", 404)
        if "search" in query:
            papers = self.titled(query["search"])
        else:
            relation, work = query["filter"].split(":")
            paper = next(each for each in self.papers if openalex_work(each)["id"].endswith(work))
            papers = self.citing(paper) if relation == "cites" else self.references[paper.title]
        start = int(query.get("cursor", "*").replace("*", "0"))
        end = start + min(int(query.get("per-page", 25)), self.page_size)
        meta = {"count": len(papers), "next_cursor": str(end) if start < len(papers) else None}
        return Response({"meta": meta, "results": [openalex_work(each) for each in papers[start:end]]})

    def crossref(self, path, query):
        if path == "works":
            items = [crossref_item(paper) for paper in self.titled(query["query.title"]) if paper.doi]
            return Response({"status": "ok", "message": {"items": items[: int(query["rows"])]}})
        items = [crossref_item(paper) for paper in self.papers if paper.doi == path.removeprefix("works/")]
        return Response({"status": "ok", "message": items[0]}) if items else Response("Resource not found.", 404)

    def titled(self, text):
        return ranked([paper for paper in self.papers if set(tokens(text)) & set(tokens(paper.title))], text)

    def citing(self, paper):
        return [each for each in self.papers if paper in self.references[each.title]]


@cache
def tokens(text):
    return re.findall(r"[^\W_]+", text.lower())


@cache
def spaced(text):
    return f" {' '.join(tokens(text))} "


def date_of(paper):
    return paper.published or f"{paper.year or 2023}-01-15"


def satisfies(paper, query):
    """Fields, phrases, AND, OR and brackets. AND binds the tighter."""
    for group in re.findall(r"\([^()]*\)", query):
        query = query.replace(group, "yes:yes" if satisfies(paper, group[1:-1]) else "no:no")
    if "(" in query and ")" in query:
        return satisfies(paper, query)
    return any(all(has(paper, *term.split(":", 1)) for term in part.split(" AND ")) for part in query.split(" OR "))


def has(paper, field, value):
    if field in ("yes", "no"):
        return field == "yes"
    if field == "cat":
        return value in paper.categories
    if field == "submittedDate":
        first, last = re.findall(r"\d{12}", value)
        return first <= date_of(paper).replace("-", "") + "0000" <= last
    texts = {"ti": [paper.title], "abs": [paper.abstract], "au": paper.authors, "all": [paper.title, paper.abstract]}
    return any(spaced(value) in spaced(text) for text in texts[field])


def ranked(papers, query):
    """Rare words in short titles first."""
    wanted = set(tokens(query))
    counts = Counter(word for paper in papers for word in wanted & set(tokens(paper.title)))

    def score(paper):
        shared = wanted & set(tokens(paper.title))
        return sum(math.log(1 + len(papers) / counts[word]) for word in shared) / (10 + len(tokens(paper.title)))

    return sorted(papers, key=score, reverse=True)


def atom_entry(paper):
    name, stamp = paper.arxiv_id + (paper.version or "v1"), date_of(paper) + "T12:00:00Z"
    notes = {"comment": paper.comment, "journal_ref": paper.venue, "doi": paper.doi}
    parts = [
        f"<id>http://arxiv.org/abs/{name}</id><title>{escape(paper.title)}</title>",
        f"<updated>{stamp}</updated><published>{stamp}</published><summary>{escape(paper.abstract)}</summary>",
        f'<link href="https://arxiv.org/abs/{name}" rel="alternate" type="text/html"/>',
        "" if paper.withdrawn else f'<link href="https://arxiv.org/pdf/{name}" rel="related" title="pdf"/>',
        *(f"<category term={quoteattr(category)}/>" for category in paper.categories),
        *(f"<arxiv:{tag}>{escape(value)}</arxiv:{tag}>" for tag, value in notes.items() if value),
        *(f"<author><name>{escape(author)}</name></author>" for author in paper.authors),
    ]
    return f"<entry>{''.join(parts)}</entry>"


def s2_paper(paper):
    if not (paper.arxiv_id or paper.doi):  # a reference that it could not match
        return {"paperId": None, "title": paper.title, "externalIds": None, "authors": [], "year": None}
    return {
        "paperId": digest(paper.title),
        "externalIds": {name: value for name, value in (("ArXiv", paper.arxiv_id), ("DOI", paper.doi)) if value},
        "title": paper.title,
        "abstract": paper.abstract or None,
        "venue": paper.venue or "",
        "year": paper.year,
        "citationCount": paper.citation_count,
        "openAccessPdf": {"url": paper.pdf_url or "", "status": None},
        "authors": [{"authorId": None, "name": name} for name in paper.authors],
    }


def openalex_work(paper):
    doi, positions = paper.doi or (paper.arxiv_id and f"10.48550/arxiv.{paper.arxiv_id}"), {}
    for position, word in enumerate(paper.abstract.split()):
        positions.setdefault(word, []).append(position)
    return {
        "id": f"https://openalex.org/W{int(digest(paper.title, length=8), 16)}",
        "doi": doi and f"https://doi.org/{doi}",
        "title": paper.title,
        "publication_year": paper.year,
        "authorships": [{"author": {"display_name": name}, "institutions": []} for name in paper.authors],
        "primary_location": {"pdf_url": paper.pdf_url, "source": paper.venue and {"display_name": paper.venue}},
        "best_oa_location": None,
        "abstract_inverted_index": positions or None,
        "cited_by_count": paper.citation_count,
        "is_retracted": paper.withdrawn,
    }


def crossref_item(paper):
    return {
        "DOI": paper.doi,
        "title": [paper.title],
        "author": [{"given": name.rpartition(" ")[0], "family": name.rpartition(" ")[2]} for name in paper.authors],
        "issued": {"date-parts": [[paper.year]]},
        "container-title": [paper.venue] if paper.venue else [],
        "updated-by": [{"type": "retraction" if paper.withdrawn else "correction"}],
    } | ({"abstract": f"<jats:p>{escape(paper.abstract)}</jats:p>"} if paper.abstract else {})
