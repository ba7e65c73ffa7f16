"""Checks a draft's evidence against its sources once more, just before it is published."""

import asyncio
from dataclasses import dataclass
from datetime import timedelta

from nightdesk.engine.job import Job
from nightdesk.engine.records import Draft
from nightdesk.evidence.quotes import Evidence
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.library.verify.today import as_today
from nightdesk.text import count, digest

_FRESH = timedelta(minutes=10)
"""A page that this run fetched so lately is not fetched again."""


@dataclass(frozen=True)
class Rechecked:
    evidence: dict[str, Evidence]
    """All of the run's, with quotes that have moved at their new lines."""
    shortfalls: list[str]


async def recheck(job: Job, draft: Draft) -> Rechecked:
    """A statement whose quote has gone stays in the report, which says so. `refresh` can then renew it."""
    run, evidence = job.run, job.run.progress.evidence
    cited = dict.fromkeys(id for claim in draft.claims for id in claim.cites)
    cites_pages = any(evidence[id].locator.traits.is_page for id in cited)  # a paper's version does not change
    checker = Checker(run.project, online=cites_pages and (run.resumed or run.project.now() - run.started > _FRESH))
    if job.repo and job.code_root:
        checker.adopt(job.repo, job.code_root)
    stale: dict[str, Evidence] = {}
    for checked in await asyncio.gather(*(checker.check(evidence[id], job.repo) for id in cited)):
        old = checked.evidence
        if digest(checked.text) == old.locator.content_hash:
            continue
        if checked.verdict == "stale":
            stale[old.id] = old
        elif checked.verdict == "moved" and checked.now:
            run.sources.put(checked.now, checked.text)
            evidence[old.id] = as_today(checked).model_copy(update={"locator": checked.now})
    if not stale:
        return Rechecked(evidence, [])
    sources = ", ".join(dict.fromkeys(each.locator.name for each in stale.values()))
    affected = sum(not stale.keys().isdisjoint(claim.cites) for claim in draft.claims)
    shortfall = (
        f"{sources} changed after it was read, so {count(affected, 'statement')} may no longer hold. "
        "Run `nightdesk refresh` on this report."
    )
    return Rechecked(evidence, [shortfall])
