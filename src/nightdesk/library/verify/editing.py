"""Decides what becomes of each claim of a report that is refreshed, and makes those edits to its text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby

from pydantic import BaseModel

from nightdesk.evidence.claims import Claim, Rejected
from nightdesk.evidence.quotes import Evidence
from nightdesk.library.verify.claim_places import ClaimPlace, citations_in, cited_line, find_places, without_citations
from nightdesk.library.verify.evidence_check import Checked
from nightdesk.library.verify.relinking import Relinker
from nightdesk.library.verify.today import checks_today, without_advice
from nightdesk.library.verify.verify import Verification
from nightdesk.report.citations import Citations
from nightdesk.report.evidence_file import WrittenClaim
from nightdesk.report.markdown import diagram_citation, sketch_note, write_claim
from nightdesk.text import one_line

_OUR_MARKUP = re.compile(r"\\(?=\W)|\*Inference:\*|(?<!\S)\((?:cf\.)?[,; ]*\)")
_EMPTY_CELL = "–"


class Changes(BaseModel):
    """What a refresh did, each as a line for people."""

    moved: list[str] = []
    renewed: list[str] = []
    removed: list[str] = []
    kept_edits: list[str] = []
    changed: list[str] = []
    """Documents that have changed around a quote that stands."""
    left: list[str] = []
    """What is still wrong, and why."""


@dataclass
class Renewals:
    """New claims by the Markdown of the stale ones that they replace, with their evidence."""

    claims: Mapping[str, Claim] = field(default_factory=dict)
    evidence: Mapping[str, Evidence] = field(default_factory=dict)


class Editor:
    """Without `renewals`, it leaves the stale claims as they are."""

    def __init__(self, text: str, verification: Verification, citations: Citations, renewals: Renewals | None) -> None:
        self._before, self._verification, self._citations, self._renewals = text, verification, citations, renewals
        moved = [each.evidence for each in verification.evidence.values() if each.verdict == "moved"]
        moves = [(old, citations.evidence[old.id]) for old in moved]
        self.relinker = Relinker(citations, moves)
        self.changes = Changes(
            moved=[*dict.fromkeys(f"{old.locator.label} → {new.locator.label}" for old, new in moves)]
        )
        self.rejected: list[Rejected] = []
        self._splices: list[tuple[int, int, str]] = []
        self._lost_marks: set[tuple[str, str]] = set()  # the section and place of each mark that went with its claim

    def edit(self) -> tuple[str, list[WrittenClaim]]:
        """The new text, and the claims that stand in it."""
        before = self._verification.record.claims
        places = find_places(before, self._before)
        stale = set(self._verification.stale_claims)
        after = [self._revise(claim, places[n], is_stale=n in stale) for n, claim in enumerate(before)]
        text = self._spliced()
        for is_edge, run in groupby(zip(before, after, strict=True), lambda pair: pair[0].kind == "edge"):
            if is_edge:
                text = self._with_diagram_citation(text, list(run))
        return text, [claim for claim in after if claim]

    def adopt_headings(self) -> dict[str, str]:
        """The user's words for each edited heading that passes the checks, by the words that they replace."""
        adopted = {}
        for heading in self._verification.edited_headings:
            if fault := self._fault(Claim(kind="heading", text=heading.now)):
                self.changes.left.append(f"{one_line(heading.checked, 100)}: your edit was kept, but {fault}")
            else:
                self.changes.kept_edits.append(one_line(heading.now, 100))
                adopted[heading.checked] = heading.now
        return adopted

    def _revise(self, claim: WrittenClaim, place: ClaimPlace, *, is_stale: bool) -> WrittenClaim | None:
        """The claim as it will stand, or None if it will not."""
        if place.state == "deleted":
            return None
        name = one_line(claim.wording or without_citations(claim.markdown), 100)
        if place.state == "edited":
            claim = self._adopt(claim, place, name)
        is_users = claim.by_user or place.state == "edited"
        stale = [each.evidence.locator.label for each in self._cited(claim) if each.verdict == "stale"]
        ground = stale[0] if stale else "a figure of another statement"
        if is_stale and is_users:
            self.changes.left.append(f"{name}: your words rest on {ground}, which has changed")
        elif is_stale and self._renewals:
            self._lost_marks |= self._marks_of(claim)
            if new := self._renewals.claims.get(claim.markdown):
                return self._replace(claim, place, new, name)
            self._remove(claim, place, name)
            return None
        elif is_stale:
            self.changes.left.append(f"{name}: {ground} is stale")
        claim = claim.model_copy(update={"markdown": self.relinker.relink(claim.markdown)})
        return claim if is_users else self._follow_moves(claim, place)

    def _spliced(self) -> str:
        pieces, position = [], 0
        for start, end, replacement in sorted(self._splices):
            pieces += [self.relinker.relink(self._before[position:start]), replacement]
            position = end
        pieces.append(self.relinker.relink(self._before[position:]))
        return "".join(pieces)

    def _with_diagram_citation(self, text: str, edges: list[tuple[WrittenClaim, WrittenClaim | None]]) -> str:
        """The line under a diagram cites for the edges that it has now."""
        if self._verification.record.version == 1:  # its links were redirected one by one
            return text
        old = diagram_citation([old for old, _ in edges], self._citations)
        new = diagram_citation([new for _, new in edges if new], self._citations)
        return text.replace(f"```\n\n{old}\n", f"```\n\n{new}\n" if new else "```\n", 1) if old else text

    def _marks_of(self, claim: Claim) -> set[tuple[str, str]]:
        evidence = self._citations.evidence
        return {(claim.section, evidence[id].locator.label) for id in claim.placed_ids if id in evidence}

    def _cited(self, claim: Claim) -> list[Checked]:
        checked = self._verification.evidence
        return [checked[id] for id in claim.cites if id in checked]

    def _adopt(self, claim: WrittenClaim, place: ClaimPlace, name: str) -> WrittenClaim:
        """Make the user's words the claim, if they pass the checks."""
        line = self._before[place.start : place.end].rstrip()
        words = _OUR_MARKUP.sub("", without_citations(line).strip(" |")).strip().replace(" .", ".")
        edited = claim.model_copy(update={"text": words, "markdown": claim.markdown.replace(cited_line(claim), line)})
        if claim.kind == "sketch":
            word = sketch_note(claim)
            fault: str | None = (
                f"a sketch that you changed cannot be checked; delete `{word}` above it to make it yours"
            )
        elif line.startswith(">") or find_places([edited], self._before)[0].state != "intact":
            fault = "the quotation is no longer the source's"
        elif claim.kind == "edge":
            fault = None
        else:
            fault = self._fault(edited, instead_of=claim)
        if fault:
            self.changes.left.append(f"{name}: your edit was kept, but {fault}")
            return claim
        self.changes.kept_edits.append(one_line(words, 100))
        return edited.model_copy(update={"by_user": True})

    def _fault(self, edited: Claim, instead_of: WrittenClaim | None = None) -> str | None:
        verification = self._verification
        claims = [edited if claim == instead_of else claim for claim in verification.standing.values()]
        reason = checks_today(claims, verification.evidence.values(), verification.record.question).fault(edited)
        return without_advice(reason) if reason else None

    def _remove(self, claim: WrittenClaim, place: ClaimPlace, name: str) -> None:
        start = self._before.rfind("\n", 0, place.start) + 1
        end = self._before.find("\n", place.end) + 1 or len(self._before)
        if claim.kind in ("text", "excerpt", "sketch") and not claim.continues and self._before.startswith("\n", end):
            end += 1  # the blank line after a paragraph
        elif claim.kind in ("bullet", "step") and self._before.startswith("  ", end):  # what goes on takes its marker
            start, end = place.start, len(self._before) - len(self._before[end:].lstrip(" "))
        self._splices.append((place.start, place.end, _EMPTY_CELL) if claim.kind == "cell" else (start, end, ""))
        self.rejected.append(Rejected(text=claim.text, cites=claim.cites, reason="its source changed"))
        self.changes.removed.append(name)

    def _replace(self, claim: WrittenClaim, place: ClaimPlace, new: Claim, name: str) -> WrittenClaim:
        written = write_claim(new.model_copy(update={"section": claim.section}), self._citations)
        self._splices.append((place.start, place.end, written.markdown))
        if claim.kind == "edge" and new.cites:  # a diagram's citations stand apart from its edges
            for each in self._cited(claim):
                self.relinker.redirect(each.evidence, self._citations.evidence[new.cites[0]])
        if new.wording == claim.wording:
            places = dict.fromkeys(
                self._citations.evidence[id].locator.label for id in new.cites if id not in claim.cites
            )
            self.changes.renewed.append(f"{name} (quoted anew from {', '.join(places)})" if places else name)
        else:
            self.changes.renewed.append(f"{name} → {one_line(new.wording, 200)}")
        return written

    def _follow_moves(self, claim: WrittenClaim, place: ClaimPlace) -> WrittenClaim:
        """Give a file that was renamed its new name in the claim's words, and write anew a mark that needs it."""
        text, markdown = claim.text, claim.markdown
        for each in self._cited(claim):
            old = f"`{each.evidence.locator.source}`"
            if each.now and old in text:
                new = f"`{each.now.source}`"
                text, markdown = text.replace(old, new), markdown.replace(old, new)
        revised = claim.model_copy(update={"text": text, "markdown": markdown})
        has_moved = any(each.verdict == "moved" for each in self._cited(claim))
        if claim.kind == "excerpt" and has_moved and "](" not in cited_line(claim):
            revised = write_claim(revised, self._citations)
        if self._marks_of(claim) & self._lost_marks and not any(citations_in(claim.markdown)):
            self._lost_marks -= self._marks_of(claim)  # it stood under that mark, and now needs its own
            revised = write_claim(revised, self._citations)
        if revised.markdown != claim.markdown:
            self._splices.append((place.start, place.end, revised.markdown))
        return revised
