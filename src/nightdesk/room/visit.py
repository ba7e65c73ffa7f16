"""One request to the room, with all that a page needs to answer it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, RedirectResponse, Response

from nightdesk.errors import NightdeskError
from nightdesk.report.listing import Listed
from nightdesk.room.render.html import render_page
from nightdesk.room.report_index import ReportIndex, ShownReports
from nightdesk.room.runs import RunOrder, Runs
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName

PAGE_SIZE = 50


@dataclass(frozen=True)
class Paged:
    items: Sequence[Any]
    total: int
    newer: str | None
    older: str | None
    """The addresses of the pages on each side."""


@dataclass
class Visit:
    project: Project
    index: ReportIndex
    runs: Runs
    fields: QueryParams
    """The form of a POST, or else the query."""
    path_fields: dict[str, Any]
    problems: list[str] = field(default_factory=list)

    @cached_property
    def reports(self) -> ShownReports:
        return self.index.current(self.project)

    @property
    def has_model(self) -> bool:
        return self.project.config.writer != "extractive" and not self.project.missing_key()

    @property
    def writer(self) -> WriterName:
        """The one that a command would pick. Each page that starts work says so if it is not a model."""
        return "claude" if self.has_model else "extractive"

    @property
    def batch_options(self) -> list[str]:
        """With no model a batch runs only if told to, and its button says that it will."""
        return [] if self.has_model else ["--writer=extractive"]

    def given(self, name: str, default: str = "") -> str:
        return self.fields.get(name, "").strip() or default

    def given_lines(self, name: str) -> list[str]:
        """The lines of a field that takes one thing on each."""
        return [line.strip() for line in self.given(name).splitlines() if line.strip()]

    def named_report(self) -> Listed:
        """The report that the address names."""
        if listed := self.reports.by_name.get(self.path_fields["name"]):
            return listed
        raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such report. It may have been moved or renamed.")

    def address_of(self, report: Path | str | None) -> str | None:
        """The page of a report, given by its path, if it is one that may be shown."""
        name = self.reports.names.get(self.project.root / report) if report else None
        return f"/reports/{name}" if name else None

    @contextmanager
    def part(self) -> Iterator[None]:
        """For a part of a page: if it fails, the page says so and shows the rest."""
        try:
            yield
        except NightdeskError as error:
            self.problems.append(str(error))

    def paged(self, items: Sequence[Any]) -> Paged:
        written = self.given("page")
        last = max(1, -(-len(items) // PAGE_SIZE))
        number = min(max(int(written), 1), last) if written.isdecimal() and len(written) < 9 else 1

        def address(other: int) -> str | None:
            return f"?{urlencode(dict(self.fields) | {'page': other})}" if 1 <= other <= last else None

        shown = items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
        return Paged(shown, len(items), address(number - 1), address(number + 1))

    def page(self, template: str, status: int = HTTPStatus.OK, **context: Any) -> Response:
        name = self.project.config.name or self.project.root.name
        return HTMLResponse(
            render_page(template, visit=self, project_name=name, now=self.project.now(), **context), status
        )

    def start(self, title: str, *arguments: str, report: str | None = None) -> Response:
        """Run one of our commands, and go to its progress."""
        return see(f"/runs/{self.runs.start(RunOrder(title=title, arguments=list(arguments), report=report))}")


def see(address: str) -> Response:
    return RedirectResponse(address, HTTPStatus.SEE_OTHER)
