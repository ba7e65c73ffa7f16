"""The job and writer of the investigation in hand. Tasks find them here, so that they take only plain values."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nightdesk.engine.job import Job
from nightdesk.engine.run import Run
from nightdesk.engine.writer import Writer
from nightdesk.job_registry import create_model_writer

if TYPE_CHECKING:
    from nightdesk.llm.client import Model


@dataclass
class RunContext:
    job: Job
    writer: Writer


_current: ContextVar[RunContext] = ContextVar("context")
current_context = _current.get


@asynccontextmanager
async def open_context(job: Job) -> AsyncIterator[RunContext]:
    async with open_model(job.run) as model:
        context = RunContext(job, create_model_writer(job, model) if model else job.extractive_writer())
        token = _current.set(context)
        try:
            yield context
        finally:
            _current.reset(token)


@asynccontextmanager
async def open_model(run: Run) -> AsyncIterator["Model | None"]:
    """The run's model, or None if it is written without one."""
    if not run.has_model:
        yield None
        return
    from nightdesk.llm.client import Model  # the SDK is slow to import

    model = Model(run.project, run.budget, batched=run.request.batch_api)
    try:
        yield model
    finally:
        await model.close()
