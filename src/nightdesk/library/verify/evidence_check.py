"""Whether evidence is still in its source: ok, moved, stale or unchecked."""

from dataclasses import dataclass
from typing import Literal

from nightdesk.errors import NightdeskError
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.library.verify.access import SourceAccess
from nightdesk.library.verify.rereaders import REREADERS
from nightdesk.library.verify.surroundings import SourceChange, change_around
from nightdesk.settings.project import Project
from nightdesk.text import digest

Freshness = Literal["ok", "moved", "stale", "unchecked"]


@dataclass(frozen=True)
class Checked:
    evidence: Evidence
    verdict: Freshness
    now: Locator | None = None
    """Where the quote is today, if it was found."""
    text: str = ""
    """The source today."""
    reason: str = ""
    change: SourceChange | None = None
    """How a document has changed although the quote stands."""
    rerun: Evidence | None = None
    """For a search, its result today."""


class Checker(SourceAccess):
    """Checks evidence of any kind. Share one between reports, so that each document is read once."""

    def __init__(self, project: Project, *, online: bool = False) -> None:
        super().__init__(project, online=online)
        self._rereaders = {kind: rereader(self) for kind, rereader in REREADERS.items()}

    async def passages(self, checked: Checked) -> list[Passage] | None:
        """The passages of the evidence's source today, if it takes more than its text to split it."""
        locator = checked.evidence.locator
        return await self._rereaders[locator.kind].passages(locator, checked.text)

    async def check(self, evidence: Evidence, repo: str | None) -> Checked:
        try:
            sighting = await self._rereaders[evidence.locator.kind].look_for(evidence, evidence.locator.repo or repo)
        except NightdeskError as error:
            return Checked(evidence, "unchecked", reason=str(error))
        if sighting.now is None:
            reason = sighting.reason or ("the quote is no longer in it" if sighting.text else "the source is gone")
            return Checked(evidence, "stale", text=sighting.text, reason=reason, rerun=sighting.rerun)
        now = sighting.now.model_copy(update={"content_hash": digest(sighting.text)})
        verdict: Freshness = "ok" if now.label == evidence.locator.label else "moved"
        change = change_around(evidence, now, sighting.text) if now.traits.is_document else None
        return Checked(evidence, verdict, now, sighting.text, change=change, rerun=sighting.rerun)
