"""What is known of a standing question: its latest report, what its sources last said, and each check so far.

It lies in `reports/meta/tracked/`, so that it can be committed and a fresh clone goes on from it.
"""

import calendar
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, ValidationError

from nightdesk.decoding import read_text
from nightdesk.errors import InputError, NightdeskError
from nightdesk.evidence.quotes import Evidence
from nightdesk.money import ZERO
from nightdesk.report.status import Cost
from nightdesk.settings.project import Project
from nightdesk.storage.files import write_file
from nightdesk.text import count, one_line, slug
from nightdesk.track.questions import FILE, Interval, TrackedQuestion, read_questions
from nightdesk.track.statements import SourceStatement

CheckStatus = Literal["changed", "first", "unchecked", "failed", "deferred", "unchanged"]

_MAX_BYTES = 64 * 2**20
_CHECKS_KEPT = 100
_CHANGES_SHOWN = 3


class ChangeQuote(BaseModel, frozen=True):
    text: str
    source: str
    """Where it is, such as `docs/a.md:3` or a URL."""
    is_code: bool = False


class AnswerChange(BaseModel, frozen=True):
    before: ChangeQuote | None = None
    after: ChangeQuote | None = None
    summary: str = ""
    """A model's sentence on it, if that passed the checks."""

    @property
    def sentence(self) -> str:
        if self.summary:
            return self.summary
        before, after = (f"“{one_line(each.text, 200)}”" if each else "" for each in (self.before, self.after))
        if before and after:
            return f"{before} is now {after}" + ("" if after.endswith(".”") else ".")
        return f"{before} is gone." if before else f"{after} is new."


def quote_of(statements: list[SourceStatement]) -> ChangeQuote | None:
    if not statements:
        return None
    is_code = statements[0].locator.traits.is_code
    text = ("\n" if is_code else " ").join(dict.fromkeys(each.text for each in statements))
    first, *others = dict.fromkeys(each.locator.label for each in statements)
    same_file = f"; {statements[0].locator.name}:"
    source = "; ".join([first, *others]).replace(same_file, ", ")
    return ChangeQuote(text=text, source=source, is_code=is_code)


class Check(BaseModel, frozen=True):
    """One run's result for one question."""

    question: str
    at: datetime
    status: CheckStatus
    report: str | None = None
    """The latest version, as a path from the project."""
    previous: str | None = None
    """The version before it, if this check wrote it."""
    cost_usd: Cost = ZERO
    message: str = ""
    changes: list[AnswerChange] = []

    @property
    def changed(self) -> bool | None:
        """None if that is not known."""
        if self.status == "changed" or self.changes:
            return True
        return False if self.status in ("first", "unchanged") else None

    @property
    def headline(self) -> str:
        return " ".join(self.lines)

    @property
    def lines(self) -> list[str]:
        """The result with its first change, each further change, and the message."""
        opening = {
            "changed": "Changed:" if self.changes else "There is now an answer.",
            "first": "First answer." if self.report else "No answer yet.",
            "unchanged": "No change." if self.report else "Still no answer.",
            "unchecked": "Not checked.",
            "deferred": "Deferred.",
            "failed": "Failed.",
        }[self.status]
        sentences = [change.sentence for change in self.changes[:_CHANGES_SHOWN]]
        if more := len(self.changes[_CHANGES_SHOWN:]):
            sentences.append(f"And {count(more, 'more change')}.")
        return list(filter(None, [" ".join([opening, *sentences[:1]]), *sentences[1:], self.message]))


class SeenSource(BaseModel):
    content_hash: str
    fingerprints: str
    """Of each of its statements, with spaces between."""


class SourceSnapshot(BaseModel):
    """The sources as they were last seen."""

    watched: list[Evidence] = []
    """The quotes that the answer rests on, in their latest wording."""
    code: list[SourceStatement] | None = None
    """The statements of parsed code that those quote, or that best match the question.

    If it is None, code was seen only as lines, so the next look compares lines, and takes the statements for later.
    """
    repo: str | None = None
    sources: dict[str, SeenSource] = {}
    """Those that are quoted or that ranked for the question, by name, the most recently seen last."""
    unread: list[str] = []


class TrackState(BaseModel):
    report: str | None = None
    snapshot: SourceSnapshot | None = None
    pending: list[AnswerChange] | None = None
    """Set from when a new version is found to be needed until it is written, so that the finding is paid for once."""
    checks: list[Check] = []
    """Oldest first."""

    def due_on(self, every: Interval) -> date | None:
        """None if it is due at once. A check that could not look is repeated, unless it failed at a cost."""
        last = self.checks[-1] if self.checks else None
        if last and (last.status in ("first", "changed", "unchanged") or (last.status == "failed" and last.cost_usd)):
            return _after(last.at.date(), every)
        return None


def read_state(project: Project, tracked: TrackedQuestion) -> TrackState:
    path = _path(project, tracked)
    if not path.exists():
        return TrackState()
    try:
        return TrackState.model_validate_json(read_text(path, _MAX_BYTES))
    except ValidationError:
        advice = "Restore it from version control, or delete it to start this question afresh. Its reports stay."
        raise InputError(f"{project.relative(path)} is damaged. {advice}") from None


def write_state(project: Project, tracked: TrackedQuestion, state: TrackState) -> None:
    state.checks = state.checks[-_CHECKS_KEPT:]
    write_file(_path(project, tracked), state.model_dump_json(indent=1, exclude_defaults=True) + "\n")


def is_due(project: Project, tracked: TrackedQuestion) -> bool:
    """A question whose state is damaged is due, so that a run reports the damage."""
    try:
        due_on = read_state(project, tracked).due_on(tracked.every)
    except InputError:
        return True
    return due_on is None or due_on <= project.now().date()


def recent_checks(project: Project, since: datetime) -> list[Check]:
    """One check for each question that was checked since then, changed ones first. A damaged file is a failed check."""
    try:
        questions = read_questions(project)
    except NightdeskError as error:
        return [Check(question=FILE, at=project.now(), status="failed", message=str(error))]
    found = []
    for tracked in questions:
        try:
            checks = [check for check in read_state(project, tracked).checks if check.at >= since]
        except NightdeskError as error:
            checks = [Check(question=tracked.question, at=project.now(), status="failed", message=str(error))]
        changed = [check for check in checks if check.status == "changed"]  # a later "no change" must not hide it
        found += (changed or checks)[-1:]
    return changed_first(found)


def changed_first(checks: list[Check]) -> list[Check]:
    return sorted(checks, key=lambda check: get_args(CheckStatus).index(check.status))


def _path(project: Project, tracked: TrackedQuestion) -> Path:
    folder, name = project.root / "reports" / "meta" / "tracked", slug(tracked.question, 40)
    path, literal = folder / f"{name}-{tracked.id}.json", folder / f"{name}-{tracked.literal_id}.json"
    return literal if literal.exists() and not path.exists() else path


def _after(day: date, every: Interval) -> date:
    """Intervals are counted in calendar days, so that a nightly run that starts a minute early still finds it due."""
    days = {"day": 1, "week": 7, "month": calendar.monthrange(day.year, day.month)[1]}
    return day + timedelta(days=days[every])
