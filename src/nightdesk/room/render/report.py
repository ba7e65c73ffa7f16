"""A report made ready to show: its Markdown as it now is, with a card behind each citation mark."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from nightdesk.decoding import read_text
from nightdesk.errors import InputError
from nightdesk.evidence.calculations import BadCalculation, work_out
from nightdesk.evidence.claims import Calculation
from nightdesk.evidence.quotes import Evidence
from nightdesk.library.verify.statements import Statement, find_statements
from nightdesk.report.addresses import Links
from nightdesk.report.evidence_file import EvidenceFile, read_evidence
from nightdesk.report.labels import MARK, labels_in
from nightdesk.report.listing import evidence_path
from nightdesk.report.words import Words
from nightdesk.room.render.markdown import Prose, Targets, render_markdown
from nightdesk.secrets import without_keys
from nightdesk.settings.project import Project
from nightdesk.text import cell

MAX_BYTES = 4 * 2**20
PLAN_FILE = "research-plan.md"
_COLUMNS_THAT_FIT = 4
_CARDS_IN_BRACKETS = re.compile(r" \(((?:cf\.\s)?(?:\[(?:\\.|[^\]\\])+\]\(#cite-\d+\)(?:[,;]\s)?)+)\)")
_FOLDERS = re.compile(r"^\S*/(?=[^/\s]+:\d+(?:-\d+)?$)")


@dataclass
class Card:
    """What a citation mark stands for."""

    evidence: list[Evidence]
    calculations: list[Calculation] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    is_reasoning: bool = False
    is_edited: bool = False
    id: str = field(default="", compare=False)

    @property
    def comes_out(self) -> bool:
        try:
            for calculation in self.calculations:
                work_out(calculation)
        except BadCalculation:
            return False
        return True


@dataclass(frozen=True)
class Surroundings:
    """What can be linked to from where the report is shown. Each function gives an address, or None."""

    to_file: Callable[[Path], str | None] = lambda path: None
    to_source: Callable[[Evidence], str | None] = lambda evidence: None
    """For a source on this machine."""


@dataclass(frozen=True)
class ReportView:
    title: str
    prose: Prose
    cards: list[Card]
    record: EvidenceFile | None
    problem: str
    """Why there is no record, if there should be one."""
    plan: Prose | None
    """The plan that lies beside a report of format 1. Later ones have theirs in the record."""

    @property
    def is_wide(self) -> bool:
        """Whether it has a table that needs the margin too."""
        return self.prose.most_columns > _COLUMNS_THAT_FIT

    @cached_property
    def numbers(self) -> dict[str, int]:
        return source_numbers(self.record) if self.record else {}


def source_numbers(record: EvidenceFile) -> dict[str, int]:
    """The number under which the report lists each piece of evidence, by its id. Code has none."""
    numbers = {id: entry.number for entry in record.sources for id in entry.cites}
    for evidence in record.evidence:
        if number := record.source_numbers.get(evidence.locator.source):
            numbers.setdefault(evidence.id, number)
    return numbers


def read_with_evidence(project: Project, report: Path) -> tuple[str, EvidenceFile | None, str]:
    """The Markdown, the record, and why there is none. A damaged evidence file does not hide the report."""
    markdown = read_text(report, MAX_BYTES)
    if not evidence_path(report).exists():
        return markdown, None, ""
    try:
        return markdown, read_evidence(report), ""
    except InputError as error:
        return markdown, None, str(error).replace(f"{project.root}{os.sep}", "")


def view_report(project: Project, report: Path, surroundings: Surroundings) -> ReportView:
    markdown, record, problem = read_with_evidence(project, report)
    statements = find_statements(markdown, record) if record else []
    cards: list[Card] = []
    markdown = _with_marks_as_links(markdown, statements, cards)
    arrows = {}
    for statement in statements:
        if statement.claim.kind == "edge" and statement.evidence and not statement.edited:
            card = _shared(cards, Card(statement.evidence, is_reasoning=statement.claim.inference))
            arrows[statement.claim.markdown.strip()] = f"#{card.id}"
    words = (record.words if record else None) or Words()
    if record:
        markdown = _with_diagram_sources_as_links(markdown, record, words, cards)
    markdown = _CARDS_IN_BRACKETS.sub(_without_brackets, markdown)
    marks = {f"#{card.id}": "mark edited" if card.is_edited else "mark" for card in cards}
    plan = _plan_beside(report) if record and not record.plan else None
    on_page = {PLAN_FILE: "#plan"} if plan or (record and record.plan) else {}
    local = _local_links(
        Links(report.parent, project.root, record.repo if record else None), cards, surroundings, on_page
    )
    endnotes = (words.sources, words.methodology, "Research Methodology")
    prose = render_markdown(without_keys(markdown), Targets(local, marks, arrows), endnotes=endnotes)
    return ReportView(record.title if record else report.stem, prose, cards, record, problem, plan)


def _with_marks_as_links(markdown: str, statements: list[Statement], cards: list[Card]) -> str:
    """Each mark becomes a link to its card, which is added to `cards`."""
    pieces, position = [], 0
    for statement in statements:
        claim = statement.claim
        for mark in statement.marks:
            card = _shared(cards, Card(mark.evidence, is_reasoning=claim.is_reasoning, is_edited=statement.edited))
            label = _FOLDERS.sub("", mark.label.strip("[]"))
            before = re.sub(r"(?<=[^\s|>-]) \Z", "\u00a0", markdown[position : mark.start])  # never alone on a line
            pieces += [before, f"[{cell(label)}](#{card.id})"]
            position = mark.end
        if label := _own_mark(statement):
            whole = Card(
                statement.evidence, claim.calculations, claim.assumptions, claim.is_reasoning, statement.edited
            )
            card = _shared(cards, whole)
            end = statement.start + len(markdown[statement.start : statement.end].rstrip().removesuffix(" |"))
            pieces += [markdown[position:end], f"\u00a0[{label}](#{card.id})"]
            position = end
    return "".join([*pieces, markdown[position:]])


def _own_mark(statement: Statement) -> str:
    """The label of a mark that only this page has: for working, and for a statement that shows no citation."""
    claim = statement.claim
    if claim.kind in ("edge", "excerpt", "sketch"):
        return ""
    if claim.calculations:
        return "sum"
    if claim.assumptions or (claim.is_reasoning and not statement.marks):
        return "reasoning"
    return "source" if statement.evidence and not statement.marks else ""


def _without_brackets(marks: re.Match[str]) -> str:
    """Marks are set as buttons, which need no punctuation."""
    return "\u00a0" + re.sub(r"\)[,;]\s\[", ") [", marks[1])


def _with_diagram_sources_as_links(markdown: str, record: EvidenceFile, words: Words, cards: list[Card]) -> str:
    """The line under a diagram has a mark too, though it is no statement."""

    def linked(mark: re.Match[str]) -> str:
        ids = {id for entry in record.sources if entry.label in labels_in(mark) for id in entry.cites}
        evidence = [each for each in record.evidence if each.id in ids]
        return f"[{_FOLDERS.sub('', mark[1])}](#{_shared(cards, Card(evidence)).id})" if evidence else mark[0]

    return re.sub(rf"(?m)^\*{re.escape(words.sources)}:\* .*", lambda line: MARK.sub(linked, line[0]), markdown)


def _shared(cards: list[Card], card: Card) -> Card:
    """Marks that stand for the same thing share a card. A new one is given its id, and added to `cards`."""
    if card in cards:
        return cards[cards.index(card)]
    card.id = f"cite-{len(cards) + 1}"
    cards.append(card)
    return card


def _local_links(
    links: Links, cards: list[Card], surroundings: Surroundings, on_page: dict[str, str]
) -> Callable[[str], str | None]:
    """A link to a cited file leads to that source or, where sources cannot be opened, to its quote.

    `on_page` has the files that are shown on the page itself.
    """
    known = dict(on_page)
    for card in cards:
        for evidence in card.evidence:
            if evidence.search:
                continue
            address = surroundings.to_source(evidence) or f"#{card.id}"
            for written in filter(None, [links.to_quote(evidence), links.to_source(evidence.locator)]):
                known.setdefault(unquote(written), address)

    def local(href: str) -> str | None:
        file = unquote(href.partition("#")[0])
        path = Path(os.path.normpath(links.folder / file))
        return known.get(unquote(href)) or known.get(file) or surroundings.to_file(path)

    return local


def _plan_beside(report: Path) -> Prose | None:
    path = report.with_name(PLAN_FILE)
    if report.name != "report.md" or path.is_symlink():
        return None
    try:
        return render_markdown(read_text(path, MAX_BYTES).partition("\n")[2], Targets(), ids="plan")
    except InputError:
        return None
