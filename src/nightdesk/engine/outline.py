"""A draft's title and headings as statements, so that they are checked like any other."""

from collections.abc import Mapping

from nightdesk.engine.records import Draft
from nightdesk.evidence.claims import PROSE, Claim


class Outline:
    """Numbers a draft's claims from 1. Its title and its own headings get the numbers after those."""

    def __init__(self, draft: Draft) -> None:
        self._last_claim = len(draft.claims)
        self._own_outline = draft.own_outline
        self._title = self._last_claim + 1
        self.statements: dict[int, Claim] = {}
        """In the order of the report."""
        if draft.title:
            self.statements[self._title] = Claim(kind="heading", text=draft.title)
        section, next_number = "", self._title + 1
        for number, claim in enumerate(draft.claims, 1):
            if draft.own_outline and claim.section not in ("", section):
                section = claim.section
                self.statements[next_number] = Claim(kind="heading", text=section)
                next_number += 1
            self.statements[number] = claim

    def title(self, statements: Mapping[int, Claim], reasons: Mapping[int, str]) -> str:
        return statements[self._title].text if self._title in statements and self._title not in reasons else ""

    def claims(self, statements: Mapping[int, Claim], reasons: Mapping[int, str]) -> list[Claim]:
        """The claims that passed, under the headings that did. Those under a failed one join the section before.

        If the start of a paragraph or list item failed, what continued it takes its place.
        """
        kept, section = [], ""
        lost_start: Claim | None = None
        for number, statement in statements.items():
            if statement.continues and lost_start and lost_start.kind in PROSE:
                statement = statement.model_copy(update={"kind": lost_start.kind, "continues": False})
            lost_start = statement if number in reasons and not statement.continues else None
            if number in reasons or number == self._title:
                continue
            if number > self._last_claim:
                section = statement.text
            else:
                kept.append(statement.model_copy(update={"section": section}) if self._own_outline else statement)
        return kept
