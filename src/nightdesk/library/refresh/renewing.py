"""Renews stale claims with the reader model, which sees only them and their passages."""

from decimal import Decimal

from pydantic import BaseModel, Field

from nightdesk.engine.judging import Review
from nightdesk.engine.prompt_text import as_data, show_evidence, show_passage
from nightdesk.engine.reply_schemas import Quote
from nightdesk.engine.run import Run
from nightdesk.evidence.claims import Calculation
from nightdesk.evidence.quotes import cite
from nightdesk.library.refresh.stale import Replacements, StaleClaim
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Step
from nightdesk.prompts import render
from nightdesk.text import one_line

_CLAIMS_A_CALL = 12


class Renewed(BaseModel):
    claim: int
    text: str = Field(description="What is true now. Empty if the passages no longer bear on the claim.")
    quotes: list[Quote]
    calculations: list[Calculation] = Field(default=[], description="If the claim has any: each, with today's figures.")


class RenewReply(BaseModel):
    claims: list[Renewed]


class Renewer:
    def __init__(self, run: Run, model: Model) -> None:
        self._run, self._model = run, model

    async def renew(self, stale_claims: list[StaleClaim]) -> Replacements:
        replacements, open_claims = Replacements(), []
        for number, each in enumerate(stale_claims):
            if each.claim.kind == "sketch":  # it states nothing, and is judged again against what still stands
                replacements.add(each, each.claim.wording, each.sound)
            elif each.passages or each.searches or not each.stale:
                open_claims.append((number, each))
        for start in range(0, len(open_claims), _CLAIMS_A_CALL):
            await self._renew_some(dict(open_claims[start : start + _CLAIMS_A_CALL]), replacements)
        return replacements

    async def check(self, replacements: Replacements) -> Replacements:
        if not replacements.claims:
            return replacements
        # A claim that went in unjudged would pass for a judged one.
        review = Review(self._run, self._model, replacements.evidence, question=replacements.given, must_judge=True)
        return replacements.keeping(*await review.check(replacements.numbered))

    async def _renew_some(self, claims: dict[int, StaleClaim], replacements: Replacements) -> None:
        passages = {passage.id: passage for each in claims.values() for passage in each.passages}
        searches = {search.id: search for each in claims.values() for search in each.searches}
        prompt = render(
            "renew.md",
            question=as_data(next(iter(claims.values())).given),
            evidence=[*map(show_passage, passages.values()), *map(show_evidence, searches.values())],
            claims=[_shown(number, each) for number, each in claims.items()],
        )
        reader = self._run.project.config.reader_model
        step = Step("renewing", reader, "low", 3000 + 300 * len(claims), share=Decimal("0.6"))
        reply = await self._model.ask(step, render("renew_system.md"), prompt, RenewReply)
        for new in reply.claims:
            quotes = [cite(passages[each.passage], each.quote) for each in new.quotes if each.passage in passages]
            found = list(filter(None, quotes))
            old = claims.get(new.claim)
            if old is None or len(found) < len(new.quotes):
                continue
            if new.text.strip() or (found and old.claim.kind == "excerpt"):
                replacements.add(old, new.text, [*found, *old.searches], new.calculations)


def _shown(number: int, stale: StaleClaim) -> str:
    claim = stale.claim
    ids = " ".join([*(passage.id for passage in stale.passages), *(search.id for search in stale.searches)])
    sums = "".join(f"\nCalculation: {each.expression} = {each.result}" for each in claim.calculations)
    text = as_data(one_line(claim.wording) + sums)
    return f'<claim number="{number}" kind="{claim.kind}" passages="{ids}">{text}</claim>'
