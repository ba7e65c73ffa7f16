"""The verify step with a model: check by code, judge support, repair once, check again, and remove what still fails."""

from collections.abc import Mapping
from decimal import Decimal

from nightdesk.engine.prompt_text import as_data, show_evidence
from nightdesk.engine.records import Draft
from nightdesk.engine.reply_schemas import JudgeReply, MendReply
from nightdesk.engine.run import Run
from nightdesk.engine.sifting import faults, split
from nightdesk.errors import BadReply, CapReached
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence
from nightdesk.llm.client import Model, Step
from nightdesk.prompts import render
from nightdesk.text import one_line

_JUDGED_QUOTE = 4_000


class Review:
    def __init__(
        self, run: Run, model: Model, evidence: Mapping[str, Evidence], *, quick: bool = False, must_judge: bool = False
    ) -> None:
        """With `must_judge`, a cap or a bad reply that stops the judging is an error rather than a shortfall."""
        self._run, self._model, self._evidence = run, model, evidence
        self._config, self._quick, self._must_judge = run.project.config, quick, must_judge
        self._unjudged: str | None = None

    async def verify(self, draft: Draft) -> Draft:
        kept, rejected = split(*await self.check(dict(enumerate(draft.claims, 1))))
        unjudged = self._unjudged
        missed = [f"No model judged whether the quotes support the claims: {unjudged}."] if unjudged else []
        return draft.model_copy(
            update={
                "claims": kept,
                "rejected": rejected,
                "shortfalls": draft.shortfalls + missed,
                "judged": not (unjudged or self._quick),
            }
        )

    async def check(self, claims: dict[int, Claim]) -> tuple[dict[int, Claim], dict[int, str]]:
        """The claims with their repairs, and why each that still fails does so, both by number."""
        reasons = await self._check(claims, "judging")
        mended = await self._mend(claims, reasons)
        first_unjudged, still = self._unjudged, await self._check(mended, "judging repairs")
        if self._unjudged != first_unjudged:  # the repairs could not be judged, though the rest were
            self._unjudged = first_unjudged
            return claims, reasons
        return claims | mended, {number: reason for number, reason in reasons.items() if number not in mended} | still

    async def _check(self, claims: Mapping[int, Claim], label: str) -> dict[int, str]:
        reasons = faults(self._run.sources, claims, self._evidence)
        open_claims = {
            number: claim
            for number, claim in claims.items()
            if number not in reasons and claim.text and not claim.is_label
        }
        if open_claims and not (self._quick or self._unjudged):
            try:
                reasons |= await self._judge(open_claims, label)
            except (CapReached, BadReply) as error:
                if self._must_judge:
                    raise
                self._unjudged = str(error).rstrip(".")
        return reasons

    async def _judge(self, claims: Mapping[int, Claim], label: str) -> dict[int, str]:
        step = Step(label, self._config.reader_model, "low", 3000 + 60 * len(claims), 200 + 25 * len(claims))
        prompt = render("claims.md", evidence=self._cited(claims, _JUDGED_QUOTE), claims=_shown(claims, {}))
        reply = await self._model.ask(step, render("judge_system.md"), prompt, JudgeReply)
        verdicts = {verdict.claim: verdict for verdict in reply.verdicts}
        return {
            number: f"its quotes do not support it: {one_line(verdict.problem, 200)}"
            if verdict
            else "it got no verdict"
            for number in claims
            if not ((verdict := verdicts.get(number)) and verdict.supported)
        }

    async def _mend(self, claims: Mapping[int, Claim], reasons: Mapping[int, str]) -> dict[int, Claim]:
        failing = {number: claim for number, claim in claims.items() if number in reasons}
        if not failing:
            return {}
        step = Step("repairing", self._config.lead_model, "low", 1500 + 150 * len(failing), share=Decimal("0.9"))
        # A claim often fails only because it cites too little, so its neighbours' evidence is offered too.
        near = {number: claim for number, claim in claims.items() if {number - 1, number, number + 1} & failing.keys()}
        prompt = render("claims.md", evidence=self._cited(near, _JUDGED_QUOTE // 2), claims=_shown(failing, reasons))
        try:
            reply = await self._model.ask(step, render("mend_system.md"), prompt, MendReply)
        except (CapReached, BadReply):
            return {}
        return {
            each.claim: failing[each.claim].model_copy(update=each.model_dump(exclude={"claim"}))
            for each in reply.claims
            if each.claim in failing and each.text.strip()
        }

    def _cited(self, claims: Mapping[int, Claim], longest: int) -> list[str]:
        ids = dict.fromkeys(each for claim in claims.values() for each in claim.cites)
        return [show_evidence(self._evidence[each], longest) for each in ids if each in self._evidence]


def _shown(claims: Mapping[int, Claim], reasons: Mapping[int, str]) -> list[str]:
    return [
        f'<claim number="{number}" kind="{claim.kind}" cites="{as_data(" ".join(claim.cites))}"'
        + (' inference="true"' if claim.inference else "")
        + f">{as_data(one_line(claim.text, 4000))}</claim>"
        + (f"\nFailed because {reasons[number].rstrip('.')}." if number in reasons else "")
        for number, claim in claims.items()
    ]
