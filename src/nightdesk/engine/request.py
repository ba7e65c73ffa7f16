"""What goes into an investigation, and what comes out."""

import json
from decimal import Decimal
from typing import Any, Literal, TypedDict

from pydantic import BaseModel

from nightdesk.errors import Deferred, InputError, NightdeskError, OverBudget, SetupError, TransientError
from nightdesk.money import ZERO
from nightdesk.report.status import Cost, Status
from nightdesk.settings.schema import WriterName
from nightdesk.text import digest, one_line

LONGEST_QUESTION = 4_000
LARGEST_CAP = 10_000

EXIT_CODES: dict[Status, int] = {"complete": 0, "partial": 0, "no_evidence": 1, "failed": 1, "deferred": 3}
Cause = Literal["budget", "service", "setup", "input"]
_CAUSES: list[tuple[type[NightdeskError], Cause]] = [
    (OverBudget, "budget"),
    (Deferred, "service"),
    (TransientError, "service"),
    (SetupError, "setup"),
    (InputError, "input"),
]


class Request(BaseModel, frozen=True):
    project: str
    job: str
    """A name in `job_registry`."""
    question: str
    writer: WriterName
    options: dict[str, Any] = {}
    """The job's options that change the answer, as JSON. They are part of the key.

    Each job has a model of its options and of its details, and reads and writes them only through it.
    """
    details: dict[str, Any] = {}
    """The job's options that do not, such as where the report goes."""
    parent: str | None = None
    """The report that this follows up, as a path from the project. It is part of the key."""
    opening: str = ""
    """Markdown, made by code, that the report starts with."""
    budget: Decimal | None = None
    """This run's cap, in place of the job's own."""
    fresh: bool = False
    in_batch: bool = False
    """An item of a batch takes a slot even when it is free."""
    stagger: bool = False
    """A paid start waits until `stagger_seconds` after the last such start."""
    seconds: float | None = None
    """A limit on working time. Waiting for a slot is not work."""
    batch_api: bool = False
    """Send model calls through the Message Batches API."""

    @property
    def subject(self) -> str:
        """What its artifacts are named for. One question may be put to several jobs."""
        return f"{self.job}: {self.question}"

    def key_in(self, folder: str) -> str:
        """Requests with one key are one investigation. The cap is left out, so that raising it resumes.

        `folder` is the name that the ledger knows the project by, which outlasts a rename.
        """
        options = json.dumps(self.options, sort_keys=True)
        parts = [folder, self.job, " ".join(self.question.split()), self.writer, options]
        if self.parent:
            parts.append(self.parent)
        return digest(*parts, length=32)


class RunSettings(TypedDict, total=False):
    """The fields of a Request that mean the same for every job. Each job's request function passes them on."""

    budget: Decimal | None
    fresh: bool
    in_batch: bool
    stagger: bool
    seconds: float | None
    batch_api: bool


class ClaimCounts(BaseModel):
    kept: int = 0
    removed: int = 0


class Result(BaseModel):
    status: Status
    report: str | None = None
    """Relative to the project."""
    cost_usd: Cost = ZERO
    writer: WriterName | None = None
    models: list[str] = []
    """Those that answered a call."""
    claims: ClaimCounts = ClaimCounts()
    message: str = ""
    """What is missing from a partial report, or why there is none."""
    id: str | None = None
    unknown_usd: Cost = ZERO
    """Attempts whose outcome is unknown. They are charged to the day, on top of `cost_usd`."""
    cause: Cause | None = None
    """Why there is no report: a daily cap, a service or its account, a fault that would hit every item, bad input."""
    extra: dict[str, Any] = {}
    """What only one job has to say."""

    @classmethod
    def of(cls, error: NightdeskError) -> "Result":
        cause = next((cause for kind, cause in _CAUSES if isinstance(error, kind)), None)
        return cls(status="deferred" if isinstance(error, Deferred) else "failed", message=str(error), cause=cause)

    @property
    def exit_code(self) -> int:
        return 2 if self.cause == "input" else EXIT_CODES[self.status]


class NoReport(NightdeskError):
    """Raised by calling a flow whose run ended Failed. It carries the result."""

    def __init__(self, result: Result) -> None:
        super().__init__(result.message)
        self.result = result
        self.exit_code = result.exit_code


def checked_question(question: str, usage: str = "Give a question.") -> str:
    """The question on one line, or an InputError."""
    if len(question) > LONGEST_QUESTION:
        raise InputError(
            f"The question has {len(question):,} characters, and the limit is {LONGEST_QUESTION:,}. Shorten it."
        )
    if not (line := one_line(question.replace("\0", " "))):
        raise InputError(usage)
    return line


def run_cap(budget: float | None) -> Decimal | None:
    """A flow's `budget` parameter as money."""
    if budget is not None and not 0 < budget <= LARGEST_CAP:
        raise InputError(f"A run's budget must be above $0 and at most ${LARGEST_CAP:,}, not {budget}.")
    return None if budget is None else Decimal(str(budget))
