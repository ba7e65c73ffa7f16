"""What a review is asked to do, and the most that it can cost."""

from collections.abc import Sequence
from decimal import ROUND_UP, Decimal
from typing import Unpack

from pydantic import BaseModel

from nightdesk.engine.request import Request, RunSettings, checked_question
from nightdesk.errors import InputError
from nightdesk.llm import prices
from nightdesk.money import dollars
from nightdesk.papers.review.selection import PaperSelection, SelectedPaper, select_papers
from nightdesk.papers.review.table import Column
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName
from nightdesk.text import count, one_line

MAX_PAPERS = 1_000
MAX_COLUMNS = 20
MAX_CELLS = 5_000
MAX_SEARCH = 100
MAX_COLUMN_CHARACTERS = 300
MOST_PROPOSED_COLUMNS = 6
CHARACTERS_A_CELL = 600
"""What the lead is shown of a cell, with its quotes."""

_PAPER_TOKENS = 40_000  # a long conference paper with its appendices
_CANDIDATE_TOKENS = 600


class ReviewOptions(BaseModel, frozen=True):
    papers: list[str]
    """The key of each selected paper."""
    columns: list[str] = []
    search: int = 0


class ReviewDetails(BaseModel, frozen=True):
    papers: list[SelectedPaper]
    offline: bool = False


def review_request(
    project: Project,
    question: str,
    writer: WriterName,
    selection: PaperSelection,
    *,
    columns: Sequence[str] = (),
    search: int = 0,
    offline: bool = False,
    **settings: Unpack[RunSettings],
) -> Request:
    """The request, or an InputError. It needs no network, and blocks."""
    question = checked_question(question, 'Give a question, such as "How do these agents use memory?"')
    columns = _checked_columns(columns)
    if not 0 <= search <= MAX_SEARCH:
        raise InputError(f"A search can add up to {MAX_SEARCH} papers, not {search}.")
    if search and offline:
        raise InputError("A search needs the network. Leave out --search or --offline.")
    if selection.is_empty and not search:
        raise InputError(
            "Say which papers to review: --all, --paper PAPER, a filter such as --matching, or --search N."
        )
    papers = select_papers(project, selection)
    if not papers and not search:
        raise InputError("No paper is selected. See `nightdesk papers list`, or use --paper PAPER or --search N.")
    _check_size(len(papers) + search, len(columns) or MOST_PROPOSED_COLUMNS)
    options = ReviewOptions(papers=sorted(each.key for each in papers), columns=columns, search=search)
    return Request(
        project=str(project.root),
        job="review",
        question=question,
        writer=writer,
        options=options.model_dump(),
        details=ReviewDetails(papers=papers, offline=offline).model_dump(exclude_defaults=True),
        **settings,
    )


def table_size(request: Request) -> tuple[int, int]:
    """The most rows and columns that the table can have."""
    options = ReviewOptions.model_validate(request.options)
    return len(options.papers) + options.search, len(options.columns) or MOST_PROPOSED_COLUMNS


def describe_review(request: Request, most: Decimal) -> str:
    """Its size and the most that it can cost, as the end of a sentence that begins "Reviewing"."""
    options = ReviewOptions.model_validate(request.options)
    papers = [count(len(options.papers), "paper")] if options.papers else []
    if options.search:
        papers.append(f"up to {count(options.search, 'paper')} from a search")
    columns = f" in {count(len(options.columns), 'column')}" if options.columns else ""
    cost = f"It can cost at most {dollars(most)}." if most else "It costs nothing."
    return f"{' and '.join(papers)}{columns}. {cost}"


def most_candidates(search: int) -> int:
    """How many abstracts are screened to choose that many papers."""
    return min(max(40, 5 * search), 300) if search else 0


def reply_tokens(columns: int) -> int:
    """Room for a reader's cells, with its thinking."""
    return 4_000 + 500 * columns


def default_cap(project: Project, request: Request) -> Decimal | None:
    """Enough to read every paper twice, screen the candidates and write the synthesis, at the models' prices."""
    if request.writer == "extractive":
        return None
    papers, columns = table_size(request)
    reader = prices.price_of(project.config.reader_model, project.user)
    lead = prices.price_of(project.config.lead_model, project.user)
    reading = 2 * papers * prices.worst_case(reader, _PAPER_TOKENS, reply_tokens(columns))
    candidates = most_candidates(ReviewOptions.model_validate(request.options).search)
    screening = candidates * prices.worst_case(reader, _CANDIDATE_TOKENS, _CANDIDATE_TOKENS // 2)
    shown_to_the_lead = 10_000 + papers * columns * CHARACTERS_A_CELL // 2
    writing = 2 * prices.worst_case(lead, shown_to_the_lead, 12_000)
    return max(reading + screening + writing, project.config.paper_cap).quantize(Decimal("0.01"), ROUND_UP)


def _checked_columns(written: Sequence[str]) -> list[str]:
    if len(written) > MAX_COLUMNS:
        raise InputError(
            f"{len(written):,} columns are past the limit of {MAX_COLUMNS}. Split them over several reviews."
        )
    names = set()
    for text in written:
        name = Column.parse(text).name
        if not name:
            raise InputError('A column has no name. Write one such as "Method" or "Result: the best score".')
        if len(text) > MAX_COLUMN_CHARACTERS:
            raise InputError(
                f"The column “{one_line(name, 40)}” is past the limit of {MAX_COLUMN_CHARACTERS} characters."
            )
        if name.casefold() in names:
            raise InputError(f"Two columns are named “{name}”. Give each its own name.")
        names.add(name.casefold())
    return [one_line(text) for text in written]


def _check_size(papers: int, columns: int) -> None:
    if papers > MAX_PAPERS or papers * columns > MAX_CELLS:
        raise InputError(
            f"{count(papers, 'paper')} by {count(columns, 'column')} are past the limit of {MAX_PAPERS:,} papers "
            f"or {MAX_CELLS:,} cells. Choose fewer."
        )
