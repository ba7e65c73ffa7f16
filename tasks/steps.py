"""The loop's steps as tasks. Each journals its result, so a resumed run passes through it for nothing."""

from nightdesk.engine.publish import publish_report
from nightdesk.engine.records import Assessment, Draft, Gathered, Plan, Progress, Subtask
from nightdesk.engine.request import Result
from nightdesk.evidence.sources import Reading
from nightdesk.library.recall import recall_evidence
from nightdesk.library.recheck import recheck
from nightdesk.tasks.context import current_context
from nightdesk.tasks.retrying import retrying_task


def gather_key(subtask: Subtask) -> str:
    return f"step:gather:{subtask.id}"


def assess_key(round_number: int) -> str:
    return f"step:assess:{round_number}"


@retrying_task("Survey")
async def survey() -> Reading:
    job = current_context().job
    return await job.run.journal.remember("step:survey", Reading, job.survey)


@retrying_task("Recall earlier evidence")
async def recall() -> Gathered:
    job = current_context().job
    return await job.run.journal.remember("step:recall", Gathered, lambda: recall_evidence(job))


@retrying_task("Plan")
async def plan(progress: Progress) -> Plan:
    context = current_context()
    return await context.job.run.journal.remember("step:plan", Plan, lambda: context.writer.plan(progress))


@retrying_task("Gather", "Gather {subtask.id}: {subtask.objective:.60}")
async def gather(subtask: Subtask) -> Gathered:
    context = current_context()

    async def work() -> Gathered:
        context.job.observer.on_reader(Gathered(subtask=subtask, status="searching"))
        gathered = await context.writer.gather(subtask)
        await context.job.run.sources.keep(gathered.evidence, context.job.corpus)
        return gathered

    return await context.job.run.journal.remember(gather_key(subtask), Gathered, work)


@retrying_task("Assess gaps", "Assess gaps, round {round_number}")
async def assess(round_number: int, progress: Progress) -> Assessment:
    context = current_context()
    return await context.job.run.journal.remember(
        assess_key(round_number), Assessment, lambda: context.writer.assess(progress)
    )


@retrying_task("Write")
async def write(progress: Progress) -> Draft:
    context = current_context()
    return await context.job.run.journal.remember("step:write", Draft, lambda: context.writer.write(progress))


@retrying_task("Verify claims")
async def verify(draft: Draft) -> Draft:
    context = current_context()
    return await context.job.run.journal.remember("step:verify", Draft, lambda: context.writer.verify(draft))


@retrying_task("Publish")
async def publish(draft: Draft) -> Result:
    """Not journalled, so that a run which resumes here looks at its sources again."""
    job = current_context().job
    rechecked = await recheck(job, draft)
    draft = draft.model_copy(update={"shortfalls": [*rechecked.shortfalls, *draft.shortfalls]})
    return publish_report(job, draft, rechecked.evidence)
