"""Gets the fullest text that can be had: arXiv's HTML, else the PDF, else the landing page, else the abstract."""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator, Awaitable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from nightdesk.decoding import read_bytes
from nightdesk.documents import pdf
from nightdesk.errors import Deferred, InputError, Throttled, TransientError
from nightdesk.evidence.sources import Locator
from nightdesk.net.fetch import Fetcher, FetchError
from nightdesk.net.service import Refused
from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.document import Document, PaperBlock, source_of
from nightdesk.papers.fulltext.from_file import SUFFIXES, paper_from_file
from nightdesk.papers.fulltext.from_html import paper_from_html
from nightdesk.papers.fulltext.from_pdf import paper_from_pdf
from nightdesk.papers.metadata import ids
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.services.arxiv import Arxiv
from nightdesk.settings.project import Project

log = logging.getLogger(__name__)

_MAX_ADDRESSES = 5
_FULL_TEXT = 1_500
"""Characters. A PDF with fewer is a cover sheet or a scan with a stamp; HTML with fewer is a failed conversion."""
_ARTICLE = 4_000
"""Characters of prose. A landing page with fewer has nothing but the abstract that is worth reading."""


def parse(data: bytes, name: object = "The file", url: str = "") -> Document:
    """Parse a PDF, a web page or a document such as Word's. It blocks. What cannot be read is an InputError."""
    if pdf.is_pdf(data):
        return paper_from_pdf(data, name)
    if str(name).lower().endswith(SUFFIXES) and not url:
        return paper_from_file(data, str(name))
    return paper_from_html(data, name, url)


def describe(data: bytes, name: object = "The file", url: str = "") -> Paper:
    """What a PDF or a web page says of itself: title, authors, institutions, year, ids, abstract and PDF address."""
    return parse(data, name, url).paper


def describe_file(path: Path) -> Paper:
    return _read_file(path).paper


async def read_paper(
    project: Project, paper: Paper, file: str | None = None, *, fresh: bool = False, offline: bool = False
) -> Document:
    """The paper's text, which is kept. It has no blocks if not even an abstract is known.

    If arXiv is down or a site is throttling, it raises TransientError rather than settle for the abstract.
    """
    before = await asyncio.to_thread(held.kept, project.root, source_of(paper, file or ""))
    is_current = before and before.is_full and paper.version in (None, before.paper.version)
    must_read = fresh or (file and (project.root / file).exists())
    if before and is_current and not must_read:
        document = before.model_copy(update={"paper": paper.filled_from(before.paper)})
    else:
        document = await _TextFinder(project, paper, offline=offline).read_fullest(file)
    if document.blocks and (document.is_full or not (before and before.is_full)):
        await asyncio.to_thread(held.keep, project, document)
    return document


async def paper_text(project: Project, locator: Locator, *, online: bool = False) -> str | None:
    """The text that a citation rests on: "" if its source is gone, and None if we could not look.

    A local file is read as it now stands. Anything else comes from the kept copy or, `online`, from its address.
    """
    origin = locator.url or ""
    is_remote = origin.startswith(("http://", "https://"))
    try:
        if origin and not is_remote and (project.root / origin).is_file():
            data = await asyncio.to_thread(_file_bytes, project.root / origin)
            return _all_text(await asyncio.to_thread(_parse_as_cited, data, Path(origin).name, "", locator))
        if online and is_remote:
            return await _TextFinder(project, Paper()).text_at(locator)
    except (InputError, TransientError, Deferred, Refused, FetchError) as error:
        log.warning("%s could not be read again: %s", locator.source, error)
        return None
    document = await asyncio.to_thread(held.kept, project.root, locator.source)
    return document.text if document else None


def _all_text(document: Document) -> str:
    return document.text if document.is_full else f"{document.paper.abstract}\n\n{document.text}"


def _parse_as_cited(data: bytes, name: str, url: str, locator: Locator) -> Document:
    """Parse a source again. A PDF that version 0.1 cited is read as that version read it, so its quotes still hold."""
    document = parse(data, name, url)
    if pdf.is_pdf(data) and document.content_hash != locator.content_hash:
        with suppress(InputError):
            earlier = paper_from_pdf(data, name, as_released=True)
            if earlier.content_hash == locator.content_hash:
                return earlier
    return document


def _file_bytes(path: Path) -> bytes:
    return read_bytes(path, pdf.MAX_BYTES, "Split it or compress it.")


def _read_file(path: Path) -> Document:
    """A file is asked for its metadata and then for its text, so the last few are parsed only once."""
    return _parsed_file(path, hashlib.sha256(_file_bytes(path)).digest())


@lru_cache(maxsize=6)
def _parsed_file(path: Path, _content_hash: bytes) -> Document:
    return parse(_file_bytes(path), path.name)


class _TextFinder:
    def __init__(self, project: Project, paper: Paper, *, offline: bool = False) -> None:
        self.project, self.paper, self.offline = project, paper, offline
        self.arxiv, self.fetcher = Arxiv(project), Fetcher(project.user)
        self.problems: list[str] = []

    async def read_fullest(self, file: str | None) -> Document:
        best = None
        async for document in self._candidates(file):
            if document.is_full and len(document.text) >= _FULL_TEXT:
                best = document
                break
            if document.is_full and self.paper.abstract:
                self.problems.append(f"{document.origin} holds almost no text.")
            elif document.blocks or document.paper.abstract:
                best = best or document
        best = best or Document(coverage="abstract", origin=self.paper.url or "")
        version = best.paper.version if best.origin == file else self.paper.version or best.paper.version
        paper = self.paper.filled_from(best.paper).model_copy(update={"version": version})
        blocks, coverage = best.blocks, best.coverage
        if not best.is_full and paper.abstract:
            abstract = PaperBlock(text=best.paper.abstract or paper.abstract, headings=("Abstract",))
            rest = [block for block in blocks if block.role != "abstract" and block.text != abstract.text]
            is_article = sum(len(block.text) for block in rest if block.kind == "text") > _ARTICLE
            blocks, coverage = ([abstract, *rest], "page") if is_article else ([abstract], "abstract")
        return Document(
            paper=paper,
            source=source_of(self.paper, file or ""),
            blocks=blocks,
            coverage=coverage,
            origin=best.origin,
            read_at=datetime.now(UTC).isoformat(timespec="seconds"),
            problems=self.problems + best.problems,
        )

    async def _candidates(self, file: str | None) -> AsyncIterator[Document]:
        """Whatever can be read, the most promising first."""
        paper = self.paper
        addresses: list[str] = []
        if file and (local := await self._attempt(asyncio.to_thread(_read_file, self.project.root / file))):
            addresses += filter(None, [local.paper.pdf_url])
            yield local.model_copy(update={"origin": file})
        if self.offline:
            return
        if paper.arxiv_id:
            for form in ("html", "pdf"):
                if document := await self._attempt(asyncio.to_thread(self._from_arxiv, form, paper)):
                    yield document
            return
        addresses += filter(None, [paper.pdf_url, *paper.urls, paper.url])
        tried: set[str] = set()
        while addresses and len(tried) < _MAX_ADDRESSES:
            if (address := addresses.pop(0)) not in tried:
                tried.add(address)
                if document := await self._attempt(self._from_web(address)):
                    addresses[:0] = filter(None, [document.paper.pdf_url])
                    yield document

    async def _attempt(self, reading: Awaitable[Document | None]) -> Document | None:
        try:
            return await reading
        except (InputError, Refused, FetchError) as error:
            if isinstance(error, FetchError) and error.status == 429:
                raise Throttled(str(error)) from None
            if isinstance(error, FetchError) and error.transient and not self.paper.abstract:
                raise TransientError(str(error)) from None
            self.problems.append(str(error))
            return None

    def _from_arxiv(self, form: str, paper: Paper) -> Document | None:
        arxiv_id, is_html = paper.arxiv_id or "", form == "html"
        data = (self.arxiv.html if is_html else self.arxiv.pdf)(arxiv_id, paper.version)
        if data is None:
            if not is_html:  # many papers have no HTML, which is no problem while there is a PDF
                self.problems.append("arXiv has no full text of it.")
            return None
        document = paper_from_html(data, "arXiv's HTML") if is_html else paper_from_pdf(data, "arXiv's PDF")
        origin = self.arxiv.address("html" if is_html else "pdf", arxiv_id, paper.version)
        return document.model_copy(update={"origin": origin}) if document.is_full else None

    async def _from_web(self, address: str) -> Document:
        fetched = await self.fetcher.fetch(address)
        document = await asyncio.to_thread(parse, fetched.body, address, fetched.url)
        return document.model_copy(update={"origin": address})

    async def text_at(self, locator: Locator) -> str | None:
        """The text that is now at a citation's address: "" if it is gone, and None if only a shell of it is there."""
        origin = locator.url or ""
        if origin.startswith("https://arxiv.org/") and (arxiv_id := ids.arxiv_id(origin)):
            if "/abs/" in origin:
                found = await asyncio.to_thread(self.arxiv.by_id, Paper(arxiv_id=arxiv_id))
                return found.abstract if found else ""
            download = self.arxiv.html if "/html/" in origin else self.arxiv.pdf
            data = await asyncio.to_thread(download, arxiv_id, ids.arxiv_version(origin))
            document = await asyncio.to_thread(_parse_as_cited, data, "arXiv's copy", "", locator) if data else None
            return document.text if document and document.is_full else ""
        try:
            fetched = await self.fetcher.fetch(origin)
            document = await asyncio.to_thread(_parse_as_cited, fetched.body, origin, fetched.url, locator)
        except FetchError as error:
            if error.gone:
                return ""
            raise
        is_bare = not document.paper.abstract and len(document.text) < _FULL_TEXT  # a paywall, or a page of scripts
        return None if is_bare else _all_text(document)
