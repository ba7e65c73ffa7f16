"""A report's content as Markdown."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nightdesk.evidence.claims import MARKED, Claim
from nightdesk.report.addresses import Links
from nightdesk.report.answer import answer_sentence
from nightdesk.report.citations import Citations
from nightdesk.report.content import Grid, ReportContent
from nightdesk.report.evidence_file import SourceEntry, WrittenClaim, trace_path
from nightdesk.report.listing import evidence_path
from nightdesk.report.markdown import heading_text, render_section, table, table_row, without_idle_labels, write_claim
from nightdesk.report.notes import closing, legend, working
from nightdesk.report.template import Section
from nightdesk.report.words import Words
from nightdesk.text import digest, inline, link, one_line

_NO_MODEL = "> **No model wrote this report.** It is a brief of quotations, chosen by ranking and checked by code."
_MOST_LISTED = 12


@dataclass(frozen=True)
class RenderedReport:
    markdown: str
    recorded: dict[str, Any]
    """The fields of the evidence file that describe the text: title, answer, claims, sources, hash and so on."""


def render_report(content: ReportContent, path: Path, project_root: Path, repo: str | None = None) -> RenderedReport:
    """The report that will lie at `path`. `repo` is as in the evidence file."""
    words, links = content.words or Words(), Links(path.parent, project_root, repo)
    cells = content.parts.grid.claims if content.parts.grid else []
    citations = Citations(
        links, content.evidence, words, claims=[*content.claims, *cells], names_documents=not content.no_model
    )
    body = _Body(content, citations)
    blocks = [*_front(content, words, links), *body.blocks(), content.parts.appendix]
    blocks.append(closing(body.written, content.parts.provenance, words))

    sources = citations.described()
    blocks += _sources(sources, citations.named_documents(), words)
    heading = words.methodology if words.methodology != Words().methodology else content.template.methodology_heading
    notes = [legend(body.written, words), working(body.written, words)]
    methodology = filter(None, [*notes, *_methodology(content, words, path)])
    blocks += [f"## {inline(heading)}", "\n".join(f"- {line}" for line in methodology)]

    markdown = "\n\n".join(filter(None, blocks)) + "\n"
    recorded = {
        "title": content.parts.title,
        "answer": answer_sentence(body.written, content.evidence),
        "shortfalls": content.shortfalls,
        "parent": content.parent,
        "words": content.words,
        "claims": body.written,
        "sources": sources,
        "report_hash": digest(markdown),
    }
    return RenderedReport(markdown, recorded)


def _sources(entries: list[SourceEntry], named: list[str], words: Words) -> Iterator[str]:
    """The list of sources, if there is anything to list, and then the addresses of the marks that are links."""
    listed = sorted((entry for entry in entries if not entry.is_link), key=lambda entry: entry.number)
    if listed or named:
        yield f"## {inline(words.sources)}"
        yield "\n".join([*(f"- {line}" for line in named), *(entry.line for entry in listed)])
    yield "\n".join(entry.line for entry in entries if entry.is_link)


def _front(content: ReportContent, words: Words, links: Links) -> Iterator[str]:
    yield f"# {inline(content.parts.title)}"
    if content.no_model:
        yield _NO_MODEL
    if len(content.shortfalls) == 1:
        yield f"> **{inline(words.partial)}.** {inline(content.shortfalls[0])}"
    elif content.shortfalls:
        yield "\n".join([f"> **{inline(words.partial)}.**", *(f"> - {inline(line)}" for line in content.shortfalls)])
    if content.parent:
        address = links.to_file(links.project_root / content.parent.report)
        yield f"*{inline(words.follows)}:* {link(content.parent.question, address)}"
    yield content.parts.preface


class _Body:
    """The statements of a report, under their headings. `written` collects them as they are rendered."""

    def __init__(self, content: ReportContent, citations: Citations) -> None:
        self._content, self._citations = content, citations
        self.written: list[WrittenClaim] = []

    def blocks(self) -> Iterator[str]:
        yield from self._statements(Section(heading="", level=1))
        if self._content.parts.grid:
            yield from self._grid(self._content.parts.grid)
        waiting: list[Section] = []  # a heading is shown only once something stands under it
        for section in self._outline():
            waiting = [each for each in waiting if each.level < section.level] + [section]
            if blocks := self._statements(section) + self._ending(section):
                yield from (f"{'#' * each.level} {heading_text(each.heading)}" for each in waiting)
                yield from blocks
                waiting = []

    def _outline(self) -> list[Section]:
        content = self._content
        sections = {each.heading: each for each in content.template.sections} if content.follows_template else {}
        for heading in [*(claim.section for claim in content.claims), self._gaps_heading]:
            if heading:
                sections.setdefault(heading, Section(heading=heading))
        return list(sections.values())

    @property
    def _gaps_heading(self) -> str:
        content = self._content
        return (content.follows_template and content.parts.gaps_under) or self._citations.words.open_questions

    @property
    def _cites_once(self) -> bool:
        """A text that is read straight through cites a place once in a section. A form or a brief cites every line."""
        return not (self._content.follows_template or self._content.no_model)

    def _statements(self, section: Section) -> list[str]:
        claims = without_idle_labels([claim for claim in self._content.claims if claim.section == section.heading])
        written = []
        shown: set[str] = set()  # the labels of this section or, if it cites every line, of the last that had any
        for claim in claims:
            is_marked = self._needs_mark(claim, shown)
            written.append(write_claim(claim, self._citations, is_marked=is_marked))
            if is_marked and claim.kind in MARKED and (labels := self._citations.labels(claim.shown_ids)):
                shown = shown | labels if self._cites_once or claim.continues else labels
            if claim.kind == "edge":  # cited under the diagram, but numbered in their turn
                self._citations.mark(claim.cites)
        self.written += written
        return list(render_section(written, section.level, section.columns, self._citations))

    def _needs_mark(self, claim: Claim, shown: set[str]) -> bool:
        """Not if it would only repeat a label. Reasoning and rows have a mark where their writer put one."""
        if claim.kind not in MARKED:
            return True
        stands_under_a_mark = claim.kind == "row" and bool(shown)
        if self._cites_once and not claim.placed_ids and (claim.is_reasoning or stands_under_a_mark):
            return False
        if claim.kind != "row" and (claim.is_reasoning or not self._cites_once):
            return True
        return not self._citations.labels(claim.shown_ids) <= shown

    def _ending(self, section: Section) -> list[str]:
        """The open questions, if they belong here, or what a fixed section says when it has no statement."""
        if section.heading == self._gaps_heading and self._content.gaps:
            return ["\n".join(f"- {inline(gap)}" for gap in self._content.gaps)]
        is_empty = not any(claim.section == section.heading for claim in self.written)
        return [inline(section.empty)] if is_empty and section.guidance and section.empty else []

    def _grid(self, grid: Grid) -> list[str]:
        rows = []
        for row in grid.rows:
            cells = []
            for cell in row:
                if not isinstance(cell, str):
                    self.written.append(write_claim(cell, self._citations))
                cells.append(cell if isinstance(cell, str) else self.written[-1].markdown)
            rows.append(table_row(cells))
        return [f"## {inline(grid.heading)}", grid.note, table(grid.columns, rows)]


def _methodology(content: ReportContent, words: Words, path: Path) -> Iterator[str]:
    method = content.methodology
    yield from content.parts.methodology
    if method.searched:
        yield _item(words.searched, _listing([f"“{one_line(query, 100)}”" for query in method.searched]))
    yield _item(words.read, inline(method.read))
    if method.reused:
        yield _item(words.reused, inline(method.reused))
    if unread := [*(f"{each.source}: {each.reason}" for each in method.unread), *method.problems]:
        lines = [f"\n  - {inline(line)}" for line in dict.fromkeys(unread)]  # all of them: none is skipped in silence
        yield _item(words.unread, "").rstrip() + "".join(lines)
    if method.criteria:
        lines = [
            f"\n  - {inline(words.met if met else words.not_met)}: {inline(description)}"
            for _, description, met in method.criteria
        ]
        yield _item(words.criteria, "").rstrip() + "".join(lines)
    counts = f"{method.kept} {words.kept}, {method.removed} {words.removed}."
    checks = inline(" ".join([counts, words.checked, words.judged if method.judged else ""]))
    files = f"{link('evidence', evidence_path(path).name)}, {link('trace', trace_path(path).name)}"
    yield _item(words.claims, f"{checks} ({files})")
    yield from map(inline, method.notes)
    yield f"**{inline(words.stopped)}** {inline(method.stopped_because)}."
    yield _item(words.cost, inline(method.cost))


def _item(label: str, markdown: str) -> str:
    return f"**{inline(label)}:** {markdown}"


def _listing(items: list[str]) -> str:
    more = f"; … ({len(items)})" if len(items) > _MOST_LISTED else ""
    return "; ".join(map(inline, items[:_MOST_LISTED])) + f"{more}."
