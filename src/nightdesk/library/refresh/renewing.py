"""Renews stale claims with the reader model, which sees only them and their passages."""

from decimal import Decimal

from pydantic import BaseModel, Field

from nightdesk.engine.judging import Review
from nightdesk.engine.prompt_text import as_data, show_passage
from nightdesk.engine.reply_schemas import Quote
from nightdesk.engine.run import Run
from nightdesk.evidence.quotes import cite
from nightdesk.library.refresh.stale import Replacements, StaleClaim
from nightdesk.llm.client import Model, Step
from nightdesk.prompts import render
from nightdesk.text import one_line

_CLAIMS_A_CALL = 12


class Renewed(BaseModel):
    claim: int
    text: str = Field(description="What is true now. Empty if the passages no longer bear on the claim.")
    quotes: list[Quote]


class RenewReply(BaseModel):
    claims: list[Renewed]


class Renewer:
    def __init__(self, run: Run, model: Model) -> None:
        self._run, self._model = run, model

    async def renew(self, stale_claims: list[StaleClaim]) -> Replacements:
        replacements = Replacements()
        open_claims = [(number, each) for number, each in enumerate(stale_claims) if each.passages]
        for start in range(0, len(open_claims), _CLAIMS_A_CALL):
            await self._renew_some(dict(open_claims[start : start + _CLAIMS_A_CALL]), replacements)
        return replacements

    async def check(self, replacements: Replacements) -> Replacements:
        # A claim that went in unjudged would pass for a judged one.
        review = Review(self._run, self._model, replacements.evidence, must_judge=True)
        claims, reasons = await review.check(dict(enumerate(replacements.claims.values(), 1)))
        kept = {old: claims[number] for number, old in enumerate(replacements.claims, 1) if number not in reasons}
        return Replacements(claims=kept, evidence=replacements.evidence)

    async def _renew_some(self, claims: dict[int, StaleClaim], replacements: Replacements) -> None:
        passages = {passage.id: passage for each in claims.values() for passage in each.passages}
        shown = [
            f'<claim number="{number}" kind="{each.claim.kind}" passages="{" ".join(p.id for p in each.passages)}">'
            f"{as_data(one_line(each.claim.text))}</claim>"
            for number, each in claims.items()
        ]
        reader = self._run.project.config.reader_model
        step = Step("renewing", reader, "low", 3000 + 300 * len(claims), share=Decimal("0.6"))
        prompt = render("claims.md", evidence=map(show_passage, passages.values()), claims=shown)
        reply = await self._model.ask(step, render("renew_system.md"), prompt, RenewReply)
        for new in reply.claims:
            found = [
                cite(passages[each.passage], each.quote) if each.passage in passages else None for each in new.quotes
            ]
            if new.claim in claims and found and all(found):
                replacements.add(claims[new.claim].claim, new.text, list(filter(None, found)))
