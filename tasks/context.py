"""The job and writer of the investigation in hand. Tasks find them here, so that they take only plain values."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from nightdesk.engine.job import Job, Writer
from nightdesk.engine.records import Limits


@dataclass
class RunContext:
    job: Job
    writer: Writer

    def set_limits(self, limits: Limits) -> None:
        run = self.job.run
        run.progress.limits = limits
        run.budget.cap = limits.cap if run.request.budget is None else run.request.budget
        run.budget.kept_back = self.writer.writing_costs()


_current: ContextVar[RunContext] = ContextVar("context")
current_context = _current.get


@asynccontextmanager
async def open_context(job: Job) -> AsyncIterator[RunContext]:
    async with AsyncExitStack() as stack:
        if job.run.request.writer == "claude":
            from nightdesk.llm.client import Model  # the SDK is slow to import

            model = Model(job.run.project, job.run.budget, batched=job.run.request.batch_api)
            stack.push_async_callback(model.close)
            context = RunContext(job, job.model_writer(model))
        else:
            context = RunContext(job, job.extractive_writer())
        stack.callback(_current.reset, _current.set(context))
        yield context
