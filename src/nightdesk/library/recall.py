"""Evidence from earlier reports that still verifies."""

from nightdesk.engine.job import Job
from nightdesk.engine.records import Gathered, Subtask


async def recall_evidence(job: Job) -> Gathered:
    return Gathered(subtask=Subtask(objective="Recall earlier evidence"))
