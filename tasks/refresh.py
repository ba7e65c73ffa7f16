"""The steps of renewing a report's stale claims. Those that decide something journal it, so they resume for nothing."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Protocol

from nightdesk.engine.run import Run
from nightdesk.errors import NightdeskError
from nightdesk.library.refresh.job import RefreshOptions, fingerprint
from nightdesk.library.refresh.requoting import Requoter
from nightdesk.library.refresh.stale import Replacements, StaleClaim, find_stale_claims
from nightdesk.library.verify.editing import Changes
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.library.verify.mending import mend
from nightdesk.library.verify.verify import verify_report
from nightdesk.tasks.context import open_model
from nightdesk.tasks.retrying import retrying_task


class RefreshWriter(Protocol):
    async def renew(self, stale_claims: list[StaleClaim]) -> Replacements: ...

    async def check(self, replacements: Replacements) -> Replacements:
        """Those that pass the checks."""


@dataclass
class RefreshContext:
    run: Run
    checker: Checker
    writer: RefreshWriter


_current: ContextVar[RefreshContext] = ContextVar("refresh context")


@asynccontextmanager
async def open_refresh(run: Run, *, online: bool) -> AsyncIterator[None]:
    """The tasks below run inside this."""
    async with open_model(run) as model:
        writer: RefreshWriter = Requoter(run.sources)
        if model:
            from nightdesk.library.refresh.renewing import Renewer  # the model's SDK is slow to import

            writer = Renewer(run, model)
        token = _current.set(RefreshContext(run, Checker(run.project, online=online), writer))
        try:
            yield
        finally:
            _current.reset(token)


@retrying_task("Find stale claims")
async def find_stale(options: RefreshOptions) -> list[StaleClaim]:
    context = _current.get()
    run = context.run

    async def find() -> list[StaleClaim]:
        verification = await verify_report(context.checker, run.project.root / options.report)
        if fingerprint(verification) != options.stale:  # else claims would go unresearched
            raise NightdeskError("It or a source changed just now, or could not be read again. Try again.")
        return await find_stale_claims(context.checker, verification, run.sources)

    return await run.journal.remember("stale claims", list[StaleClaim], find)


@retrying_task("Renew claims")
async def renew(stale_claims: list[StaleClaim]) -> Replacements:
    context = _current.get()
    return await context.run.journal.remember("step:renew", Replacements, lambda: context.writer.renew(stale_claims))


@retrying_task("Verify claims")
async def check(replacements: Replacements) -> Replacements:
    context = _current.get()
    return await context.run.journal.remember("step:check", Replacements, lambda: context.writer.check(replacements))


@retrying_task("Mend the report")
async def mend_report(report: str, replacements: Replacements) -> Changes:
    """Put the replacements in, and remove the stale claims that have none."""
    context = _current.get()
    checker, texts = context.checker, context.run.sources
    verification = await verify_report(checker, checker.project.root / report)
    return mend(checker, verification, replacements.as_renewals(texts))
