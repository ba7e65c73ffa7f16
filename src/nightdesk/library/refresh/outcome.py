"""How refreshing one report went."""

from pathlib import Path

from pydantic import BaseModel

from nightdesk.library.refresh.job import renewable
from nightdesk.library.verify.editing import Changes
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.library.verify.mending import finish_mending, mend
from nightdesk.library.verify.verify import Verification, verify_report
from nightdesk.money import ZERO
from nightdesk.report.listing import named_report
from nightdesk.report.status import Cost, Status


class Refreshed(BaseModel):
    report: str
    status: Status = "complete"
    """partial if something is left for the user to mend, or could not be checked."""
    changes: Changes
    unchecked: int = 0
    cost_usd: Cost = ZERO
    message: str = ""

    @property
    def summary(self) -> str:
        """Such as "2 moved, 1 renewed", or "" if there was nothing to say."""
        return ", ".join(f"{len(lines)} {name.replace('_', ' ')}" for name, lines in self.changes if lines)


async def mend_for_free(checker: Checker, report: Path) -> tuple[Refreshed, Verification | None]:
    """Mend moved citations. Also gives the report as it then verifies, if it has stale claims to research."""
    report = named_report(report)
    finish_mending(checker.project, report)
    changes = mend(checker, await verify_report(checker, report))
    after = await verify_report(checker, report)
    unchecked = after.counts["unchecked"]
    status: Status = "partial" if changes.left or unchecked else "complete"
    refreshed = Refreshed(
        report=checker.project.relative(after.report), status=status, changes=changes, unchecked=unchecked
    )
    return refreshed, after if renewable(after) else None
