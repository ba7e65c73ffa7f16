"""A report's stale claims, each with the passages that may have taken its evidence's place."""

from pydantic import BaseModel

from nightdesk.code.index.corpus import CodeCorpus
from nightdesk.engine.source_texts import SourceTexts
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Passage
from nightdesk.library.refresh import counterparts
from nightdesk.library.refresh.job import renewable
from nightdesk.library.verify.evidence_check import Checked, Checker
from nightdesk.library.verify.verify import Verification, as_today
from nightdesk.report.evidence_file import WrittenClaim
from nightdesk.text import digest


class StaleClaim(BaseModel):
    claim: WrittenClaim
    sound: list[Evidence]
    stale: list[tuple[Evidence, list[Passage]]]
    """Each stale quote, with the passages that may have taken its place."""

    @property
    def passages(self) -> list[Passage]:
        kept = [Passage(locator=each.locator, text=each.quote) for each in self.sound]
        return [*(passage for _, passages in self.stale for passage in passages), *kept]


class Replacements(BaseModel):
    """New claims, by the Markdown of the stale ones that they replace."""

    claims: dict[str, Claim] = {}
    evidence: dict[str, Evidence] = {}

    def add(self, old: WrittenClaim, text: str, evidence: list[Evidence]) -> None:
        cited = {each.id: each for each in evidence}
        self.claims[old.markdown] = Claim(kind=old.kind, text=text, cites=list(cited), inference=old.inference)
        self.evidence |= cited


async def find_stale_claims(checker: Checker, verification: Verification, texts: SourceTexts) -> list[StaleClaim]:
    """Also keeps today's text of their passages' sources in `texts`, for the claim checks."""
    found = []
    for index in renewable(verification):
        claim = verification.record.claims[index]
        stale_claim = StaleClaim(claim=claim, sound=[], stale=[])
        for checked in (verification.evidence[id] for id in claim.cites if id in verification.evidence):
            if checked.verdict == "stale":
                stale_claim.stale.append((checked.evidence, await _counterparts(checker, checked, verification)))
            else:
                stale_claim.sound.append(as_today(checked))
        found.append(stale_claim)

    by_hash = {digest(each.text): each.text for each in verification.evidence.values()}
    for locator in {passage.locator for each in found for passage in each.passages}:
        is_code = locator.traits.is_code
        text = checker.repository(verification.record.repo or ".").read(locator.source) if is_code else None
        texts.put(locator, text or by_hash.get(locator.content_hash, ""))
    return found


async def _counterparts(checker: Checker, stale: Checked, verification: Verification) -> list[Passage]:
    project = checker.project
    if not stale.evidence.locator.traits.is_code:
        today = project.now().isoformat(timespec="seconds")
        return counterparts.in_documents(stale, verification.evidence.values(), today)
    repository = checker.repository(verification.record.repo or ".")
    return await counterparts.in_code(stale, repository, CodeCorpus(repository.root, project.home))
