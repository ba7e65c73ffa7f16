"""Renews stale claims from the passages that took their evidence's place."""

from decimal import Decimal
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from nightdesk.engine.extractive import ExtractiveWriter
from nightdesk.engine.job import Job
from nightdesk.engine.prompt_text import as_data, show_passage
from nightdesk.engine.records import Draft, Gathered, Subtask
from nightdesk.engine.reply_schemas import Quote
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence, cite, find_quote
from nightdesk.evidence.sources import Passage
from nightdesk.library.refresh.counterparts import requote
from nightdesk.prompts import render
from nightdesk.report.evidence_file import WrittenClaim
from nightdesk.text import one_line

if TYPE_CHECKING:
    from nightdesk.llm.client import Model

_CLAIMS_A_CALL = 12


class StaleClaim(BaseModel):
    claim: WrittenClaim
    sound: list[Evidence]
    stale: list[tuple[Evidence, list[Passage]]]
    """Each stale quote, with the passages that may have taken its place."""

    @property
    def passages(self) -> list[Passage]:
        kept = [Passage(locator=each.locator, text=each.quote) for each in self.sound]
        return [*(passage for _, passages in self.stale for passage in passages), *kept]

    def renewed(self, number: int, text: str, evidence: list[Evidence]) -> Claim:
        """Until it is published, a renewed claim's section is the number of the claim that it replaces."""
        cites = list(dict.fromkeys(each.id for each in evidence))
        return Claim(section=str(number), kind=self.claim.kind, text=text, cites=cites, inference=self.claim.inference)


class Renewed(BaseModel):
    claim: int
    text: str = Field(description="What is true now. Empty if the passages no longer bear on the claim.")
    quotes: list[Quote]


class RenewReply(BaseModel):
    claims: list[Renewed]


def stale_claims(job: Job) -> list[StaleClaim]:
    return job.run.journal.get("stale claims", list[StaleClaim]) or []


class Requoter(ExtractiveWriter):
    """With no model, a quotation can be renewed, and so can words that never came from the old one."""

    async def gather(self, subtask: Subtask) -> Gathered:
        gathered = Gathered(subtask=subtask)
        for number, each in enumerate(stale_claims(self.job)):
            gathered.examined += [passage.locator for passage in each.passages]
            new = {
                old.id: next(filter(None, (requote(old, p) for p in passages)), None) for old, passages in each.stale
            }
            by_old_id = {kept.id: kept for kept in each.sound} | new
            evidence = [found for id in each.claim.cites if (found := by_old_id.get(id))]
            text = each.claim.text
            for old, _ in each.stale:
                if (now := new[old.id]) and old.locator.kind != "code" and (span := find_quote(old.quote, text)):
                    text = text[: span[0]] + one_line(now.quote) + text[span[1] :]
            copied = _phrases(text) & _phrases(" ".join(old.quote for old, _ in each.stale))
            holds = copied <= _phrases(" ".join(found.quote for found in evidence))
            if all(new.values()) and (holds or each.claim.kind == "excerpt"):
                gathered.findings.append(each.renewed(number, text if holds else "", evidence))
                gathered.evidence += evidence
        return gathered


class Renewer(ExtractiveWriter):
    """The reader model sees only the stale claims and their passages, and what it writes is checked as usual."""

    def __init__(self, job: Job, model: "Model") -> None:
        super().__init__(job)
        self._model = model

    async def gather(self, subtask: Subtask) -> Gathered:
        gathered = Gathered(subtask=subtask)
        open_claims = [(number, each) for number, each in enumerate(stale_claims(self.job)) if each.passages]
        for start in range(0, len(open_claims), _CLAIMS_A_CALL):
            await self._renew(dict(open_claims[start : start + _CLAIMS_A_CALL]), gathered)
        return gathered

    async def _renew(self, claims: dict[int, StaleClaim], gathered: Gathered) -> None:
        from nightdesk.llm.client import Step

        passages = {passage.id: passage for each in claims.values() for passage in each.passages}
        gathered.examined += [passage.locator for passage in passages.values()]
        shown = [
            f'<claim number="{number}" kind="{each.claim.kind}" passages="{" ".join(p.id for p in each.passages)}">'
            f"{as_data(one_line(each.claim.text))}</claim>"
            for number, each in claims.items()
        ]
        step = Step(
            "renewing", self.run.project.config.reader_model, "low", 3000 + 300 * len(claims), share=Decimal("0.6")
        )
        prompt = render("claims.md", evidence=map(show_passage, passages.values()), claims=shown)
        reply = await self._model.ask(step, render("renew_system.md"), prompt, RenewReply)
        for new in reply.claims:
            found = [
                cite(passages[each.passage], each.quote) if each.passage in passages else None for each in new.quotes
            ]
            if new.claim in claims and found and all(found):
                evidence = list(filter(None, found))
                gathered.findings.append(claims[new.claim].renewed(new.claim, new.text, evidence))
                gathered.evidence += evidence

    async def verify(self, draft: Draft) -> Draft:
        from nightdesk.engine.judging import Review

        # A claim that went in unjudged would pass for a judged one.
        return await Review(self.job, self._model, must_judge=True).verify(draft)


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = "".join(character if character.isalnum() else " " for character in text.lower()).split()
    return set(zip(words, words[1:], words[2:], strict=False))
