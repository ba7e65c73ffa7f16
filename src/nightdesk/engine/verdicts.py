"""The judge: a model that sees the question, and says whether each statement is supported and each criterion met."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from nightdesk.engine.prompt_text import origin, show_evidence, show_statement, tagged
from nightdesk.engine.records import Criterion
from nightdesk.engine.reply_schemas import JudgeReply
from nightdesk.engine.run import Run
from nightdesk.errors import PromptTooLong
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.doubts import doubt
from nightdesk.evidence.quotes import Evidence
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Step
from nightdesk.prompts import render
from nightdesk.text import one_line

_LONGEST_QUOTE = 4_000
_SHORT_QUOTE = 500
_LONGEST_CONTEXT = 8_000
_CONTEXT_CHARACTERS = 120_000


@dataclass
class Judgement:
    reasons: dict[int, str] = field(default_factory=dict)
    """Why each statement that is not supported is not, by its number."""
    refers_to: dict[int, list[int]] = field(default_factory=dict)
    """The statements without which each would make no sense."""
    meeting: dict[str, list[int]] = field(default_factory=dict)
    """The statements that together meet each criterion."""


class Judge:
    def __init__(self, run: Run, model: Model, question: str, criteria: Sequence[Criterion] = ()) -> None:
        self._name, self._model = run.project.config.reader_model, model
        self._question, self._criteria = question, criteria

    async def judge(
        self,
        claims: Mapping[int, Claim],
        evidence: Mapping[str, Evidence],
        label: str = "judging",
        only: Collection[int] | None = None,
    ) -> Judgement:
        """Judge the claims, or `only` some among the rest. An excerpt with no caption says nothing to judge."""
        asked = [number for number, claim in claims.items() if claim.text and (only is None or number in only)]
        if not asked and not self._criteria:
            return Judgement()
        step = Step(label, self._name, "medium", 4_000 + 70 * len(asked), 300 + 30 * len(asked))
        system = render("judge_system.md", criteria=self._criteria)
        try:
            reply = await self._model.ask(step, system, self._prompt(claims, evidence, asked, brief=False), JudgeReply)
        except PromptTooLong:
            reply = await self._model.ask(step, system, self._prompt(claims, evidence, asked, brief=True), JudgeReply)

        judgement = Judgement(meeting={each.id.strip().upper(): each.statements for each in reply.criteria})
        verdicts = {verdict.claim: verdict for verdict in reply.verdicts}
        for number in asked:
            if (verdict := verdicts.get(number)) is None:
                judgement.reasons[number] = "the judge gave it no verdict"
                continue
            judgement.refers_to[number] = verdict.refers_to
            if not verdict.supported:
                judgement.reasons[number] = f"its evidence does not support it: {one_line(verdict.problem, 400)}"
        return judgement

    def _prompt(
        self, claims: Mapping[int, Claim], evidence: Mapping[str, Evidence], asked: list[int], *, brief: bool
    ) -> str:
        cited = cited_by(claims.values(), evidence)
        shown = []
        for number, claim in claims.items():
            is_open = number in asked
            hint = doubt(claim, evidence) if is_open else None
            shown.append(show_statement(number, claim, is_open=is_open, doubt=(hint or "").partition(":")[0]))
        return render(
            "draft.md",
            passages=[] if brief else _contexts(cited),
            evidence=[show_evidence(each, _SHORT_QUOTE if brief else _LONGEST_QUOTE) for each in cited],
            question=self._question,
            claims=shown,
            criteria=self._criteria,
        )


def cited_by(claims: Collection[Claim], evidence: Mapping[str, Evidence]) -> list[Evidence]:
    ids = dict.fromkeys(id for claim in claims for id in claim.cites)
    return [evidence[id] for id in ids if id in evidence]


def _contexts(cited: list[Evidence]) -> list[str]:
    """The text round the quotes, once each. A quote may mean something else there than alone."""
    quoted_in: dict[str, list[Evidence]] = {}
    for each in cited:
        if not each.search and len(each.quote) < len(each.context) <= _LONGEST_CONTEXT:
            quoted_in.setdefault(each.context, []).append(each)
    shown, size = [], 0
    for context, quotes in quoted_in.items():
        size += len(context)
        if size <= _CONTEXT_CHARACTERS:
            about = origin(quotes[0].locator) | {"source": quotes[0].locator.name}
            shown.append(tagged("passage", context, holds=" ".join(each.id for each in quotes), **about))
    return shown
