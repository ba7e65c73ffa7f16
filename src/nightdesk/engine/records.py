"""The values that pass between the loop's steps."""

from decimal import Decimal
from typing import Literal

from pydantic import AliasChoices, BaseModel, Field

from nightdesk.evidence.claims import Claim, Rejected
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator, Reading

Stage = Literal["initializing", "exploring", "planning", "researching", "synthesizing", "complete", "failed"]
StopReason = Literal["sufficient", "capped", "budget", "no_progress"]


class Limits(BaseModel):
    """How deep an investigation may go."""

    tier: str
    cap: Decimal
    words: int
    subtasks: tuple[int, int] = (1, 1)
    """The fewest and most in the first plan."""
    subagents: int = 15
    """The most in all, leaving out those that failed."""
    rounds: int = 1
    turns: int = 1
    """Model turns for each reader. With one, it reads what the search found and has no tools."""
    findings: int = 10
    """About how many each reader should return."""
    quick: bool = False
    """No model call to plan or assess: the question is the one subtask."""
    lead_turns: int = 3
    """Turns in which the lead may use the tools before it writes. It gets fewer when money is short."""
    seeks_contrary: bool = False
    """Once there is an answer that could be disputed, one reader is sent to look for evidence against it."""
    material: int | None = None
    """Characters of source text and findings that the writer is shown. With none, it follows from `words`."""
    every_finding: bool = False
    """The writer is shown every finding, however little room that leaves for source text."""


class Criterion(BaseModel):
    id: str
    description: str


class Subtask(BaseModel):
    id: str = ""
    """001, 002 and so on, given by the loop."""
    objective: str
    boundaries: str = ""
    queries: list[str] = []
    replaces: str | None = None
    contrary: bool = False
    """It looks for evidence against the provisional answer."""


class Plan(BaseModel):
    strategy: str
    subtasks: list[Subtask]
    criteria: list[Criterion]


class Gathered(BaseModel):
    """What one subagent has found, so far or in the end."""

    subtask: Subtask
    status: Literal["searching", "analyzing", "complete", "failed"] = "complete"
    findings: list[Claim] = []
    evidence: list[Evidence] = []
    examined: list[Locator] = []
    searches: list[str] = []
    summary: str = ""
    missing: list[str] = []
    """What it could not answer, and what it saw mentioned but did not read."""
    answered: bool = True
    problems: list[str] = []
    rejected: list[Rejected] = []
    cut_short: str | None = None
    """The cap or time limit that stopped it early."""
    error: str | None = None
    retry_keys: list[str] = Field(default=[], validation_alias=AliasChoices("retry_keys", "culprits"))
    """Journal keys that a resumed run asks anew. Version 0.1 stored them as `culprits`."""


class Assessment(BaseModel):
    met: dict[str, list[str]] = {}
    """Evidence ids by criterion id. A criterion is met only by named evidence."""
    gaps: list[str] = []
    subtasks: list[Subtask] = []
    cut_short: str | None = None


class Round(BaseModel):
    subtasks: list[Subtask]
    gathered: list[Gathered] = []
    assessment: Assessment | None = None


class Draft(BaseModel):
    claims: list[Claim]
    rejected: list[Rejected] = []
    shortfalls: list[str] = []
    """What makes the report partial."""
    notes: list[str] = []
    """For the methodology."""
    judged: bool = False
    own_outline: bool = False
    """The claims' sections are the writer's own, in its order, and not the template's."""


class Progress(BaseModel):
    """An investigation so far. A resumed run rebuilds it from the journal."""

    stage: Stage = "initializing"
    survey: Reading = Reading()
    limits: Limits | None = None
    recalled: Gathered | None = None
    """Evidence from earlier reports that still verifies."""
    plan: Plan | None = None
    rounds: list[Round] = []
    stop_reason: StopReason | None = None

    @property
    def subtasks(self) -> list[Subtask]:
        return [subtask for round in self.rounds for subtask in round.subtasks]

    @property
    def gathered(self) -> list[Gathered]:
        return [gathered for round in self.rounds for gathered in round.gathered]

    @property
    def findings(self) -> list[Claim]:
        return [finding for gathered in self.all_gathered for finding in gathered.findings]

    @property
    def evidence(self) -> dict[str, Evidence]:
        return {evidence.id: evidence for gathered in self.all_gathered for evidence in gathered.evidence}

    @property
    def all_gathered(self) -> list[Gathered]:
        return [*self.gathered, self.recalled] if self.recalled else self.gathered

    @property
    def criteria(self) -> list[Criterion]:
        return self.plan.criteria if self.plan else []

    @property
    def met(self) -> dict[str, list[str]]:
        """As of the last assessment that was made."""
        made = [round.assessment for round in self.rounds if round.assessment and not round.assessment.cut_short]
        return made[-1].met if made else {}

    @property
    def sources_read(self) -> set[str]:
        return {locator.source for gathered in self.gathered for locator in gathered.examined}
