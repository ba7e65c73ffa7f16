"""The values that pass between the loop's steps."""

from decimal import Decimal
from typing import Literal

from pydantic import AliasChoices, BaseModel, Field

from nightdesk.evidence.claims import Claim, Rejected
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator, Passage, Reading, Unread
from nightdesk.report.words import Words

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
    edited: bool = True
    """An editor goes over the lead's draft, if there is money and time for it."""
    cheap_repairs: bool = False
    """The reader's model mends what is sent back, and not the lead's."""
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
    """What one reader has found, so far or in the end."""

    subtask: Subtask
    status: Literal["searching", "analyzing", "complete", "failed"] = "complete"
    findings: list[Claim] = []
    evidence: list[Evidence] = []
    passages: list[Passage] = []
    """For the writer to read: those that its evidence is from, and then others that may matter."""
    examined: list[Locator] = []
    searches: list[str] = []
    summary: str = ""
    missing: list[str] = []
    """What it could not answer, and what it saw mentioned but did not read."""
    answered: bool = True
    problems: list[str] = []
    unread: list[Unread] = []
    rejected: list[Rejected] = []
    cut_short: str | None = None
    """The cap or time limit that stopped it early."""
    error: str | None = None
    outage: bool = False
    """Its error was a service's, and outlasted the retries."""
    retry_keys: list[str] = Field(default=[], validation_alias=AliasChoices("retry_keys", "culprits"))
    """Journal keys that a resumed run asks anew. Version 0.1 stored them as `culprits`."""


def searched_for(reading: Reading, query: str) -> list[str]:
    """What was really searched for. A corpus that may leave a query unsent says so itself."""
    sent = [query] if reading.searched is None else reading.searched
    return [each for each in (*sent, *(search.pattern for search in reading.searches)) if each]


class Assessment(BaseModel):
    met: dict[str, list[str]] = {}
    """Evidence ids by criterion id. A criterion is met only by named evidence."""
    gaps: list[str] = []
    subtasks: list[Subtask] = []
    cut_short: str | None = None
    skipped: bool = False
    """No model was asked, as no more readers could have been sent."""
    error: str | None = None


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
    title: str = ""
    """In place of a question that is too long for one."""
    words: Words | None = None
    look: Gathered | None = None
    """What the writer looked up and quoted for itself. Until it is verified, with every passage that it was shown."""
    misquoted: dict[str, str] = {}
    """The writer's quotes that were not found, each with the id of the passage that it named."""
    met: dict[str, list[str]] | None = None
    """Evidence ids by criterion id, as judged on the claims that are left."""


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
    draft: Draft | None = None
    """Once it is verified."""

    @property
    def subtasks(self) -> list[Subtask]:
        return [subtask for round in self.rounds for subtask in round.subtasks]

    @property
    def gathered(self) -> list[Gathered]:
        return [gathered for round in self.rounds for gathered in round.gathered]

    @property
    def passages(self) -> list[Passage]:
        return [passage for gathered in self.all_gathered for passage in gathered.passages]

    @property
    def findings(self) -> list[Claim]:
        return [finding for gathered in self.all_gathered for finding in gathered.findings]

    @property
    def evidence(self) -> dict[str, Evidence]:
        return {evidence.id: evidence for gathered in self.all_gathered for evidence in gathered.evidence}

    @property
    def all_gathered(self) -> list[Gathered]:
        """The readers' results, what was recalled, and the writer's own look."""
        others = [self.recalled, self.draft.look if self.draft else None]
        return [*self.gathered, *filter(None, others)]

    @property
    def criteria(self) -> list[Criterion]:
        return self.plan.criteria if self.plan else []

    @property
    def met(self) -> dict[str, list[str]]:
        """As judged on the verified draft. Until then, or with no judge, as last assessed, less what was removed."""
        if self.draft and self.draft.met is not None:
            return self.draft.met
        made = [round.assessment for round in self.rounds if round.assessment and not round.assessment.cut_short]
        assessed = made[-1].met if made else {}
        if self.draft is None:
            return assessed
        lost = {id for each in self.draft.rejected for id in each.cites}
        lost -= {id for claim in self.draft.claims for id in claim.cites}
        return {criterion: ids for criterion, ids in assessed.items() if not (ids and lost.issuperset(ids))}

    @property
    def sources_read(self) -> set[str]:
        return {locator.name for gathered in self.all_gathered for locator in gathered.examined}

    @property
    def unread(self) -> list[Unread]:
        """Each source that could not be read, once."""
        found = [*self.survey.unread, *(each for gathered in self.all_gathered for each in gathered.unread)]
        return list({each.source: each for each in sorted(found, key=lambda each: each.might_answer)}.values())
