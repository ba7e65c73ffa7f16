"""What a digest holds. `nightdesk digest --json` prints just this."""

from datetime import datetime

from pydantic import BaseModel, Field

from nightdesk.errors import NightdeskError
from nightdesk.report.status import Cost


class DigestEntry(BaseModel):
    job: str
    question: str
    status: str
    report: str | None = None
    answer: str = ""
    cost_usd: Cost | None = None
    message: str = ""
    """What a partial report lacks, or why there is none and what to do."""
    at: datetime | None = None
    never_began: bool = Field(default=False, exclude=True)
    """It was refused before any research, as for bad input."""
    in_queue: bool = Field(default=False, exclude=True)

    @property
    def awaits_a_batch(self) -> bool:
        """Whether the next run of the queue or of the papers takes it up."""
        return self.in_queue or self.status.startswith(("pending", "processing"))


class TrackedQuote(BaseModel):
    text: str
    source: str


class TrackedChange(BaseModel):
    summary: str
    """A model's sentence on it, if there is one."""
    before: TrackedQuote | None
    after: TrackedQuote | None


class TrackedAnswer(BaseModel):
    """The latest check of a standing question."""

    question: str
    status: str
    headline: str
    report: str | None
    message: str
    changes: list[TrackedChange]

    @property
    def lead(self) -> str:
        """What to say above the quotes from before and now, without saying them twice."""
        if not self.changes:
            return self.headline
        return " ".join(filter(None, [*(change.summary for change in self.changes[:3]), self.message]))


class BindingCap(BaseModel):
    """The daily cap that leaves least, and what counts against it today."""

    name: str
    fix: str
    amount: Cost
    spent: Cost
    held: Cost
    is_overall: bool


class Digest(BaseModel):
    project: str
    since: datetime
    until: datetime
    budget: Cost | None = None
    """The project's own daily cap."""
    binding_cap: BindingCap | None = None
    spent: dict[str, Cost] = {}
    """By day, for each day that the period touches."""
    tracked: list[TrackedAnswer] = []
    finished: list[DigestEntry] = []
    """Newest first, like `failed`."""
    failed: list[DigestEntry] = []
    waiting: list[DigestEntry] = []
    stale: list[DigestEntry] = []
    problems: list[str] = []
    """What will keep the next night's work from running, or kept this digest from being whole."""

    @property
    def changed(self) -> list[TrackedAnswer]:
        return [each for each in self.tracked if each.status == "changed"]

    @property
    def other_tracked(self) -> list[TrackedAnswer]:
        return [each for each in self.tracked if each.status != "changed"]


class NotSent(NightdeskError):
    """Raised by calling the digest's flow when its notification failed. It carries the digest."""

    def __init__(self, digest: Digest, error: NightdeskError) -> None:
        super().__init__(str(error))
        self.digest, self.exit_code = digest, error.exit_code
