"""The parts of a review that code writes: the table's frame, what was screened, and the bibliography."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from nightdesk.evidence.claims import Claim
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.review.setup import RELEVANT, ReviewSetup, ScreenedPaper, SearchLog
from nightdesk.papers.review.spreadsheet import csv_path
from nightdesk.papers.review.table import ReviewRow
from nightdesk.papers.summary.page import link_target
from nightdesk.report.content import Grid
from nightdesk.settings.project import Project
from nightdesk.text import cell, count, inline, link, one_line

HEADING = "The papers side by side"
_AUTHORS_LISTED = 6


@dataclass(frozen=True)
class ReviewPage:
    setup: ReviewSetup
    rows: Sequence[ReviewRow]
    project: Project
    report: Path
    has_model: bool

    def retraction_warning(self) -> str:
        names = [row.name for row in self.rows if row.paper.withdrawn]
        return f"> **Retracted or withdrawn:** {cell('; '.join(names))}." if names else ""

    def grid(self) -> Grid:
        columns = self.setup.columns
        spreadsheet = link("CSV", quote(csv_path(self.report).name))
        note = f"Each mark leads to the cell's quote and its place in the paper. The {spreadsheet} has the quotes too."
        if not self.has_model:
            note = f"Each cell is the paper's best-matching quotation, which may not answer its column. {note}"
        names = ["Paper", *(column.name for column in columns)]
        return Grid(HEADING, names, [self._cells(row) for row in self.rows], note)

    def appendix(self) -> str:
        blocks = self._search_section(self.setup.search) if self.setup.search else []
        in_order = sorted(self.rows, key=lambda row: (row.paper.short_authors or row.name).casefold())
        blocks += ["## Bibliography", "\n".join(f"- {self._reference(row)}" for row in in_order)]
        return "\n\n".join(blocks)

    def notes(self, *, offline: bool) -> list[str]:
        """Bullets for the methodology."""
        notes = []
        if described := [str(column) for column in self.setup.columns if column.guidance]:
            notes.append(f"**Columns:** {inline('; '.join(described))}.")
        if reused := sum(row.reused for row in self.rows):
            notes.append(f"**Reused:** {count(reused, 'cell')} from an earlier review of this question, at no cost.")
        not_asked = sorted({service for row in self.rows for service in row.not_asked})
        if offline:
            notes.append("**Retractions:** not checked, as the review was made offline.")
        elif not_asked:
            notes.append(f"**Retractions:** {inline(' and '.join(not_asked))} could not be asked.")
        return notes

    def shortfalls(self) -> list[str]:
        failed = [
            f"{row.name}, {name}" for row in self.rows for name, each in row.cells.items() if each.state == "unverified"
        ]
        if not failed:
            return []
        return [
            f"{count(len(failed), 'cell')} failed the checks and had to stay empty: {one_line('; '.join(failed), 300)}."
        ]

    def _cells(self, row: ReviewRow) -> list[Claim | str]:
        cells: list[Claim | str] = [self._row_label(row)]
        for column in self.setup.columns:
            if row.states(column):
                cells.append(row.cells[column.name].claim().model_copy(update={"section": HEADING}))
            elif not row.source and len(cells) == 1:
                cells.append(f"*not read:* {cell(one_line(row.problem, 200))}")
            else:
                cells.append(f"*{row.placeholder(column)}*")
        return cells

    def _row_label(self, row: ReviewRow) -> str:
        credit = ", ".join(str(part) for part in (row.paper.short_authors, row.paper.year) if part)
        parts = [self._link(row.name, row).replace("|", "\\|")]
        if credit:
            parts.append(f"({cell(credit)})")
        if row.paper.withdrawn:
            parts.append("**retracted or withdrawn**")
        if row.source and not row.is_full:
            parts.append("*abstract only*" if row.coverage == "abstract" else "*web page only*")
        return " ".join(parts)

    def _reference(self, row: ReviewRow) -> str:
        paper = row.paper
        authors = ", ".join(paper.authors[:_AUTHORS_LISTED])
        if len(paper.authors) > _AUTHORS_LISTED:
            authors += " et al."
        credit = f"{authors} ({paper.year})" if paper.year else authors
        where = [paper.venue, paper.arxiv_id and f"arXiv:{paper.arxiv_id}", paper.doi and f"doi:{paper.doi}"]
        parts = [
            inline(credit),
            self._link(paper.title or row.name, row),
            inline(", ".join(filter(None, where))),
            "**Retracted or withdrawn**" if paper.withdrawn else "",
        ]
        return ". ".join(filter(None, parts)) + "."

    def _link(self, label: str, row: ReviewRow) -> str:
        address = row.paper.url or row.origin
        return link(label, link_target(address, self.project, self.report)) if address else inline(label)

    def _search_section(self, search: SearchLog) -> list[str]:
        found, left_out = search.candidates, [each for each in search.screened if not each.included]
        queries = ", ".join(f"“{query}”" for query in search.queries)
        summary = f"{', '.join(found.services)} were searched for {queries}, which found {count(found.found, 'paper')}"
        if found.from_citations:
            summary += f", {found.from_citations:,} of them through the citations of the nearest ones"
        how = "a model screened by title and abstract" if self.has_model else "were ranked by title and abstract"
        summary += (
            f". Of the {len(search.screened):,} nearest to the question, which {how}, "
            f"{len(search.screened) - len(left_out):,} are in the table."
        )
        blocks = ["## What was found and screened out", inline(" ".join([summary, *found.problems]))]
        relevant = [each for each in left_out if each.screening.relevance >= RELEVANT]
        if relevant:
            blocks += ["These may be relevant too, and a larger `--search` would add them:", _listing(relevant)]
        if irrelevant := [each for each in left_out if each.screening.relevance < RELEVANT]:
            blocks += ["These were screened out, for reasons that were not checked further:", _listing(irrelevant)]
        return blocks


def describe_reading(rows: Sequence[ReviewRow], *, has_model: bool) -> str:
    """A sentence for the methodology on how much was read."""
    full = sum(row.is_full for row in rows)
    partly = sum(bool(row.source) for row in rows) - full
    sentence = f"The full text of {count(full, 'paper')}"
    if partly:
        sentence += f", and the abstract or web page of {partly:,}"
    return f"{sentence}, {'by one reader each' if has_model else 'by ranking'}."


def _listing(screened: Sequence[ScreenedPaper]) -> str:
    return "\n".join(f"- {_titled(each.paper)}: {inline(each.screening.reason)}" for each in screened)


def _titled(paper: Paper) -> str:
    title = link(one_line(paper.title, 150), paper.url or "")
    return f"{title} ({paper.year})" if paper.year else title
