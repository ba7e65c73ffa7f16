"""The request to research a report's stale claims again, and what it may cost."""

from decimal import Decimal
from typing import Unpack

from pydantic import BaseModel

from nightdesk.engine.request import Request, RunSettings
from nightdesk.library.verify.verify import Verification
from nightdesk.money import ZERO
from nightdesk.settings.project import Project
from nightdesk.text import digest

CAP = Decimal("0.25")


class RefreshOptions(BaseModel, frozen=True):
    report: str
    """Its path from the project."""
    stale: str
    """The `fingerprint` of its stale claims, so that other stale claims are another investigation."""
    online: bool


def refresh_request(
    project: Project, verification: Verification, *, online: bool, **settings: Unpack[RunSettings]
) -> Request:
    """The claims are renewed by the kind of writer that wrote them."""
    report = project.relative(verification.report)
    return Request(
        project=str(project.root),
        job="refresh",
        question=f"Refresh {report}",
        writer=verification.record.writer,
        options=RefreshOptions(report=report, stale=fingerprint(verification), online=online).model_dump(),
        **settings,
    )


def refresh_cap(request: Request) -> Decimal:
    return (request.budget or CAP) if request.writer == "claude" else ZERO


def renewable(verification: Verification) -> list[int]:
    """The stale claims that are still in our own words."""
    claims, places = verification.record.claims, verification.places
    return [
        index for index in verification.stale_claims if places[index].state == "intact" and not claims[index].by_user
    ]


def fingerprint(verification: Verification) -> str:
    return digest(*(verification.record.claims[index].markdown for index in renewable(verification)))
