"""What makes the loop's decisions: a model, or a job's own ranking."""

from decimal import Decimal
from typing import Protocol

from nightdesk.engine.records import Assessment, Draft, Gathered, Plan, Progress, Subtask


class Writer(Protocol):
    """Each step is given the research so far and returns its result, which the loop journals."""

    def writing_costs(self) -> Decimal:
        """What to keep back from gathering."""

    async def plan(self, progress: Progress) -> Plan: ...

    async def gather(self, subtask: Subtask) -> Gathered: ...

    async def assess(self, progress: Progress) -> Assessment: ...

    async def write(self, progress: Progress) -> Draft: ...

    async def verify(self, draft: Draft) -> Draft: ...
