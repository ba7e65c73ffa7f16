"""Refreshing as a job. Its corpus is the report's own sources, as they are today."""

from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nightdesk.code.index.corpus import CodeCorpus
from nightdesk.engine.job import Job, Run, Writer
from nightdesk.engine.records import Draft, Limits
from nightdesk.engine.request import ClaimCounts, Request, Result
from nightdesk.errors import NightdeskError
from nightdesk.evidence.sources import Passage, Reading
from nightdesk.library.refresh import counterparts
from nightdesk.library.refresh.writers import Renewer, Requoter, StaleClaim, stale_claims
from nightdesk.library.verify.evidence_check import Checked, Checker
from nightdesk.library.verify.mending import Renewals, mend
from nightdesk.library.verify.verify import Verification, as_today, verify_report
from nightdesk.settings.project import Project
from nightdesk.text import digest

if TYPE_CHECKING:
    from nightdesk.llm.client import Model

CAP = Decimal("0.25")


def renewable(verification: Verification) -> list[int]:
    """The stale claims that are still in our own words."""
    claims, places = verification.record.claims, verification.places
    return [
        index for index in verification.stale_claims if places[index].state == "intact" and not claims[index].by_user
    ]


def refresh_request(project: Project, verification: Verification, *, online: bool, **common: Any) -> Request:
    report = project.relative(verification.report)
    options = {"report": report, "stale": _fingerprint(verification), "online": online}
    return Request(project=str(project.root), job="refresh", question=f"Refresh {report}", options=options, **common)


def _fingerprint(verification: Verification) -> str:
    return digest(*(verification.record.claims[index].markdown for index in renewable(verification)))


class RefreshJob(Job):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._checker = Checker(run.project, online=run.request.options["online"])

    @classmethod
    def cap(cls, project: Project, request: Request) -> Decimal:
        return CAP

    async def survey(self) -> Reading:
        verification = await verify_report(self._checker, self.report_path())
        if _fingerprint(verification) != self.run.request.options["stale"]:  # else claims would go unresearched
            raise NightdeskError("It or a source changed just now, or could not be read again. Try again.")
        found = []
        for claim in (verification.record.claims[index] for index in renewable(verification)):
            cited = [verification.evidence[id] for id in claim.cites if id in verification.evidence]
            sound = [as_today(each) for each in cited if each.verdict != "stale"]
            stale = [
                (each.evidence, await self._counterparts(each, verification))
                for each in cited
                if each.verdict == "stale"
            ]
            found.append(StaleClaim(claim=claim, sound=sound, stale=stale))
        texts = {digest(each.text): each.text for each in verification.evidence.values()}
        for locator in {passage.locator for each in found for passage in each.passages}:
            is_code = locator.kind == "code"
            text = self._checker.repository(verification.record.repo or ".").read(locator.source) if is_code else None
            self.note_source(locator, text or texts.get(locator.content_hash, ""))
        self.run.journal.put("stale claims", list[StaleClaim], found)
        return Reading()

    async def _counterparts(self, stale: Checked, verification: Verification) -> list[Passage]:
        project = self.run.project
        if stale.evidence.locator.kind != "code":
            return counterparts.in_documents(
                stale, verification.evidence.values(), project.now().isoformat(timespec="seconds")
            )
        repository = self._checker.repository(verification.record.repo or ".")
        return await counterparts.in_code(stale, repository, CodeCorpus(repository.root, project.home))

    def size(self, survey: Reading) -> Limits:
        return Limits(tier="refresh", cap=CAP, words=0)

    def extractive_writer(self) -> Writer:
        return Requoter(self)

    def model_writer(self, model: "Model") -> Writer:
        return Renewer(self, model)

    def report_path(self) -> Path:
        return self.run.project.root / str(self.run.request.options["report"])

    async def publish(self, draft: Draft) -> Result:
        stale = stale_claims(self)
        claims = {stale[int(claim.section)].claim.markdown: claim for claim in draft.claims}
        verification = await verify_report(self._checker, self.report_path())
        changes = mend(self._checker, verification, Renewals(claims, self.run.progress.evidence))
        counts = ClaimCounts(kept=len(changes.renewed), removed=len(changes.removed))
        report = self.run.project.relative(self.report_path())
        return Result(status="complete", report=report, claims=counts, extra=changes.model_dump())
