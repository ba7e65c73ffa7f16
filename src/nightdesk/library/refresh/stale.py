"""A report's stale claims, each with the passages that may have taken its evidence's place."""

from collections.abc import Container, Mapping, Sequence

from pydantic import BaseModel

from nightdesk.engine.source_texts import SourceTexts
from nightdesk.evidence.claims import Calculation, Claim, with_mark
from nightdesk.evidence.quotes import Evidence, with_surroundings
from nightdesk.evidence.sources import Passage
from nightdesk.library.refresh.counterparts import counterparts
from nightdesk.library.refresh.job import renewable
from nightdesk.library.verify.editing import Renewals
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.library.verify.today import as_today
from nightdesk.library.verify.verify import Verification
from nightdesk.report.evidence_file import WrittenClaim
from nightdesk.text import digest


class StaleClaim(BaseModel):
    claim: WrittenClaim
    sound: list[Evidence]
    """Its quotes that stand, and its searches with their results today."""
    stale: list[tuple[Evidence, list[Passage]]]
    """Each stale quote, with the passages that may have taken its place."""
    given: str = ""
    """The report's question, and the figures that its other statements establish."""

    @property
    def passages(self) -> list[Passage]:
        kept = [Passage(locator=each.locator, text=each.quote) for each in self.sound if not each.search]
        return [*(passage for _, passages in self.stale for passage in passages), *kept]

    @property
    def searches(self) -> list[Evidence]:
        return [each for each in self.sound if each.search]


class Replacements(BaseModel):
    """New claims, by the Markdown of the stale ones that they replace."""

    claims: dict[str, Claim] = {}
    evidence: dict[str, Evidence] = {}
    given: str = ""

    def add(self, old: StaleClaim, text: str, evidence: list[Evidence], sums: Sequence[Calculation] = ()) -> None:
        cited = {each.id: each for each in evidence}
        if old.claim.placed_ids and evidence:
            text = with_mark(text.strip(), evidence[0].id)
        kept = old.claim.model_dump(
            include={"kind", "inference", "assumptions", "examples", "language", "continues", "sequence"}
        )
        self.claims[old.claim.markdown] = Claim(text=text, cites=list(cited), calculations=list(sums), **kept)
        self.evidence |= cited
        self.given = old.given

    @property
    def numbered(self) -> dict[int, Claim]:
        return dict(enumerate(self.claims.values(), 1))

    def keeping(self, checked: Mapping[int, Claim], failing: Container[int]) -> "Replacements":
        """Those that passed, given `numbered` as the checks left it."""
        kept = {old: checked[number] for number, old in enumerate(self.claims, 1) if number not in failing}
        return self.model_copy(update={"claims": kept})

    def as_renewals(self, texts: SourceTexts) -> Renewals:
        evidence = {
            id: with_surroundings(each, texts.get(each.locator)) if each.locator.traits.is_document else each
            for id, each in self.evidence.items()
        }
        return Renewals(self.claims, evidence)


async def find_stale_claims(checker: Checker, verification: Verification, texts: SourceTexts) -> list[StaleClaim]:
    """Also keeps today's text of their passages' sources in `texts`, for the claim checks."""
    found, given = [], _given(verification)
    for index in renewable(verification):
        claim = verification.record.claims[index]
        stale_claim = StaleClaim(claim=claim, sound=[], stale=[], given=given)
        for checked in (verification.evidence[id] for id in claim.cites if id in verification.evidence):
            if checked.verdict != "stale":
                stale_claim.sound.append(as_today(checked))
            elif checked.rerun:
                stale_claim.stale.append((checked.evidence, []))
                stale_claim.sound.append(checked.rerun)
            else:
                stale_claim.stale.append((checked.evidence, await counterparts(checker, checked, verification)))
        found.append(stale_claim)

    by_hash = {digest(each.text): each.text for each in verification.evidence.values()}
    for locator in {passage.locator for each in found for passage in each.passages}:
        text = by_hash.get(locator.content_hash)
        if text is None and locator.traits.in_repository:  # a file that the report did not cite before
            text = checker.repository(locator.repo or verification.record.repo).read(locator.source)
        texts.put(locator, text or "")
    return found


def _given(verification: Verification) -> str:
    sound = [claim for index, claim in verification.standing.items() if index not in verification.stale_claims]
    figures = [f"{each.expression} = {each.result}" for claim in sound for each in claim.calculations]
    established = f"\nThe report has already worked out: {'; '.join(figures)}." if figures else ""
    return verification.record.question + established
