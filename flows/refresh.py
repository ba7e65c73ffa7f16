"""Keeps reports true to their sources."""

from pathlib import Path
from typing import Annotated, Any, Unpack

from prefect import flow
from prefect.client.schemas.objects import State
from pydantic import Field

from nightdesk.engine.request import ClaimCounts, Request, Result, RunSettings, run_cap
from nightdesk.engine.run import Run
from nightdesk.errors import NightdeskError
from nightdesk.flows.investigation import carry_out, conclude, open_project, result_of
from nightdesk.flows.parameters import FailIfDeferred, Fresh, ProjectRoot, RunCap, Writer
from nightdesk.library.refresh.job import RefreshOptions, refresh_cap, refresh_request
from nightdesk.library.refresh.outcome import Refreshed, mend_for_free
from nightdesk.library.verify.editing import Changes
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.money import dollars
from nightdesk.report.listing import checkable_reports, describe_report, missing_reports, resolve_report
from nightdesk.report.markdown import table, table_row
from nightdesk.settings.project import Project, load_project
from nightdesk.settings.schema import WriterChoice
from nightdesk.tasks import refresh as steps
from nightdesk.tasks.artifacts import link_to_report, show_markdown
from nightdesk.text import cell


@flow(name="refresh-reports", flow_run_name="refresh reports")
async def refresh_reports(
    project: ProjectRoot,
    report: Annotated[
        str | None, Field(description="A report's path from the project, or last. Empty for all.")
    ] = None,
    writer: Writer = "auto",
    budget: RunCap = None,
    offline: Annotated[bool, Field(description="Fetch nothing, and so leave pages and papers unchecked.")] = False,
    fresh: Fresh = False,
    fail_if_deferred: FailIfDeferred = False,
) -> State[Any]:
    """Mend moved citations for free, and research only the stale claims again."""
    settings = await open_project(project)
    checker, outcomes = Checker(settings, online=not offline), []
    paths = [resolve_report(settings, report)] if report else checkable_reports(settings) + missing_reports(settings)
    for path in paths:
        try:
            outcomes.append(await _refresh(checker, path, writer, budget=run_cap(budget), fresh=fresh))
        except NightdeskError as error:
            outcomes.append(
                Refreshed(report=settings.relative(path), status="failed", changes=Changes(), message=str(error))
            )
    rows = [await _row(settings, each) for each in outcomes]
    await show_markdown("refresh", str(settings.root), table(["Report", "Status", "What changed", "Cost"], rows))
    return conclude(_summed(outcomes), fail_if_deferred)


@flow(name="renew-claims", flow_run_name="{request.job}: {request.question:.70}")
async def renew_claims(request: Request) -> State[Any]:
    """Research one report's stale claims again, as a run of its own."""
    return conclude(await carry_out(load_project(request.project), request, refresh_cap(request), _renew))


async def _renew(run: Run) -> Result:
    options = RefreshOptions.model_validate(run.request.options)
    run.budget.start_writing()  # there is nothing to keep money back for
    async with steps.open_refresh(run, online=options.online):
        stale_claims = await steps.find_stale(options)
        replacements = await steps.renew(stale_claims)
        replacements = await steps.check(replacements)
        changes = await steps.mend_report(options.report, replacements)
    counts = ClaimCounts(kept=len(changes.renewed), removed=len(changes.removed))
    return Result(status="complete", report=options.report, claims=counts, extra=changes.model_dump())


async def _refresh(checker: Checker, path: Path, writer: WriterChoice, **settings: Unpack[RunSettings]) -> Refreshed:
    project = checker.project
    refreshed, stale = await mend_for_free(checker, path)
    if stale is None:
        return refreshed
    if stale.record.writer == "claude" and (writer == "extractive" or project.missing_key()):
        needed = project.missing_key() or "--writer model"
        message = f"A model wrote its stale claims, so renewing them takes a model, and {needed}."
        return refreshed.model_copy(update={"status": "failed", "message": message})
    request = refresh_request(project, stale, online=checker.online, **settings)
    result = await result_of(renew_claims(request))
    if result.status in ("failed", "deferred"):
        return refreshed.model_copy(update=result.model_dump(include={"status", "message", "cost_usd"}))
    done = Changes.model_validate(result.extra)
    changes = refreshed.changes.model_copy(update=done.model_dump(include={"renewed", "removed", "left"}))
    status = "partial" if changes.left or refreshed.unchecked else "complete"
    return refreshed.model_copy(update={"status": status, "changes": changes, "cost_usd": result.cost_usd})


async def _row(project: Project, outcome: Refreshed) -> str:
    """Each report is saved again as an artifact, so that the UI shows it as it now is."""
    path = project.root / outcome.report
    name = cell(path.name)
    if path.is_file():
        question = describe_report(path).question.replace("|", "/")
        name = await link_to_report(project, path, question)
    what = cell(f"{outcome.summary} {outcome.message}".strip() or "nothing")
    return table_row([name, outcome.status, what, dollars(outcome.cost_usd)])


def _summed(outcomes: list[Refreshed]) -> Result:
    statuses = {each.status for each in outcomes}
    worst = next((status for status in ("failed", "deferred", "partial") if status in statuses), "complete")
    return Result.model_validate(
        {
            "status": worst,
            "cost_usd": sum(each.cost_usd for each in outcomes),
            "message": " ".join(f"{each.report}: {each.message}" for each in outcomes if each.message),
            "extra": {"reports": [each.model_dump(mode="json") for each in outcomes]},
        }
    )
