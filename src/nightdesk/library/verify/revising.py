"""Revises a report's text: moved citations, renewed claims, removed claims. Every other character stays."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import BaseModel

from nightdesk.evidence.claims import Claim, Rejected
from nightdesk.evidence.quotes import Evidence
from nightdesk.library.verify.claim_places import Place, cited_line, find_places, without_links
from nightdesk.library.verify.evidence_check import Checked, Checker
from nightdesk.library.verify.relinking import Relinker
from nightdesk.library.verify.verify import Verification, as_today, fault_today
from nightdesk.report.evidence_file import EvidenceFile, WrittenClaim
from nightdesk.report.markdown import References, render_claim
from nightdesk.text import count, digest, one_line

_NOTE = re.compile(r"^- \*\*Refreshed:\*\* [^\n]*\n?", re.MULTILINE)


class Changes(BaseModel):
    """What a refresh did, each as a line for people."""

    moved: list[str] = []
    renewed: list[str] = []
    removed: list[str] = []
    kept_edits: list[str] = []
    left: list[str] = []
    """What is still wrong, and why."""


@dataclass
class Renewals:
    """New claims by the Markdown of the stale ones that they replace, with their evidence."""

    claims: Mapping[str, Claim] = field(default_factory=dict)
    evidence: Mapping[str, Evidence] = field(default_factory=dict)


@dataclass(frozen=True)
class Revision:
    text: str
    record: EvidenceFile
    changes: Changes


def revise(checker: Checker, verification: Verification, renewals: Renewals | None, text: str) -> Revision:
    """The report and its evidence file as they should now be. Without `renewals`, stale claims are left."""
    record = verification.record.model_copy(deep=True)
    references = _references(checker, verification, renewals)
    evidence = _evidence_today(verification)
    if renewals:
        evidence.update(renewals.evidence)

    editor = _Editor(text, verification.evidence, evidence, renewals, references)
    places = find_places(record.claims, text)
    claims = [editor.revise(claim, place) for claim, place in zip(record.claims, places, strict=True)]
    revised = _with_note(editor.text(), editor.changes, checker.project.now().date().isoformat())

    record.claims = [claim for claim in claims if claim]
    record.evidence = list(evidence.values())
    record.rejected += editor.rejected
    record.source_numbers = references.numbers
    if digest(text) == record.report_hash:  # else the user has edited it, and that must stay known
        record.report_hash = digest(revised)
    return Revision(revised, record, editor.changes)


def _evidence_today(verification: Verification) -> dict[str, Evidence]:
    evidence = {each.id: each for each in verification.record.evidence}
    for id, checked in verification.evidence.items():
        if checked.now:
            evidence[id] = as_today(checked).model_copy(update={"locator": checked.now})
    return evidence


def _references(checker: Checker, verification: Verification, renewals: Renewals | None) -> References:
    """The report's way of citing. A source that was renamed keeps its number."""
    record, numbers, cites_code = verification.record, dict(verification.record.source_numbers), False
    for each in verification.evidence.values():
        if each.now:
            cites_code = cites_code or each.now.traits.in_repository
            if each.evidence.locator.source in numbers:
                numbers[each.now.source] = numbers.pop(each.evidence.locator.source)
    code_root = checker.repository(record.repo).root if record.repo and (cites_code or renewals) else None
    return References(verification.report.parent, checker.project.root, code_root, record.numbered, numbers)


def _with_note(text: str, changes: Changes, today: str) -> str:
    if not (changes.renewed or changes.removed):
        return text
    newline = _newline(text)
    done = f"{count(len(changes.renewed), 'claim')} renewed and {len(changes.removed)} removed"
    text = _NOTE.sub("", text)
    separator = "" if text.endswith("\n") else newline
    return f"{text}{separator}- **Refreshed:** {today}, {done} because sources had changed.{newline}"


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


class _Editor:
    """Decides what becomes of each claim, and collects the edits to the text."""

    def __init__(
        self,
        text: str,
        checked: Mapping[str, Checked],
        evidence: Mapping[str, Evidence],
        renewals: Renewals | None,
        references: References,
    ) -> None:
        self._before, self._checked, self._evidence = text, checked, evidence
        self._renewals, self._references = renewals, references
        self._relinker = Relinker(references, checked.values())
        self._splices: list[tuple[int, int, str]] = []
        self.changes = Changes(moved=self._relinker.describe_moves())
        self.rejected: list[Rejected] = []

    def revise(self, claim: WrittenClaim, place: Place) -> WrittenClaim | None:
        """The claim as it will stand, or None if it will not."""
        if place.state == "deleted":
            return None
        name = one_line(claim.text or without_links(claim.markdown), 100)
        if place.state == "edited":
            claim = self._adopt(claim, place, name)
        is_users = claim.by_user or place.state == "edited"
        stale = [each.evidence.locator.label for each in self._cited(claim) if each.verdict == "stale"]
        if stale and is_users:
            self.changes.left.append(f"{name}: your words rest on {stale[0]}, which has changed")
        elif stale and self._renewals:
            if new := self._renewals.claims.get(claim.markdown):
                return self._replace(claim, place, new, name)
            self._remove(claim, place, name)
            return None
        elif stale:
            self.changes.left.append(f"{name}: {stale[0]} is stale")
        claim = claim.model_copy(update={"markdown": self._relinker.relink(claim.markdown)})
        return claim if is_users else self._follow_renames(claim, place)

    def text(self) -> str:
        """The report with every edit so far."""
        pieces, position = [], 0
        for start, end, replacement in sorted(self._splices):
            pieces.append(self._relinker.relink(self._before[position:start]))
            pieces.append(replacement.replace("\n", _newline(self._before)))
            position = end
        pieces.append(self._relinker.relink(self._before[position:]))
        return "".join(pieces)

    def _cited(self, claim: Claim) -> list[Checked]:
        return [self._checked[id] for id in claim.cites if id in self._checked]

    def _adopt(self, claim: WrittenClaim, place: Place, name: str) -> WrittenClaim:
        """Make the user's words the claim, if they pass the checks."""
        line = self._before[place.start : place.end].rstrip()
        words = re.sub(r"\\(?=\W)|\*Inference:\*|\([, ]*\)$", "", without_links(line).strip(" |")).strip()
        edited = claim.model_copy(update={"text": words, "markdown": claim.markdown.replace(cited_line(claim), line)})
        cited = self._cited(claim)
        if line.startswith(">") or find_places([edited], self._before)[0].state != "intact":
            fault: str | None = "the quotation is no longer the source's"
        elif claim.is_label or claim.kind == "edge":
            fault = None
        else:
            fault = fault_today(edited, cited) if cited else "its evidence was not checked"
        if fault:
            self.changes.left.append(f"{name}: your edit was kept, but {fault}")
            return claim
        self.changes.kept_edits.append(one_line(words, 100))
        return edited.model_copy(update={"by_user": True})

    def _remove(self, claim: WrittenClaim, place: Place, name: str) -> None:
        start = self._before.rfind("\n", 0, place.start) + 1
        end = self._before.find("\n", place.end) + 1 or len(self._before)
        newline = _newline(self._before)
        if claim.kind in ("text", "excerpt") and self._before.startswith(newline, end):
            end += len(newline)  # the blank line after a paragraph
        self._splices.append((start, end, ""))
        self.rejected.append(Rejected(text=claim.text, cites=claim.cites, reason="its source changed"))
        self.changes.removed.append(name)

    def _replace(self, claim: WrittenClaim, place: Place, new: Claim, name: str) -> WrittenClaim:
        new = new.model_copy(update={"section": claim.section})
        markdown = render_claim(new, self._evidence, self._references)
        self._splices.append((place.start, place.end, markdown))
        if claim.kind == "edge":  # a diagram's citations stand apart from its edges
            for each in self._cited(claim):
                self._relinker.redirect(self._evidence[each.evidence.id].locator, self._evidence[new.cites[0]].locator)
        if new.text == claim.text:
            self.changes.renewed.append(f"{name} (new quote)")
        else:
            self.changes.renewed.append(f"{name} → {one_line(new.text, 200)}")
        return WrittenClaim(**new.model_dump(), markdown=markdown)

    def _follow_renames(self, claim: WrittenClaim, place: Place) -> WrittenClaim:
        """Give a file that was renamed its new name in the claim's words."""
        text, markdown = claim.text, claim.markdown
        for each in self._cited(claim):
            old = f"`{each.evidence.locator.source}`"
            if each.now and old in text:
                new = f"`{each.now.source}`"
                text, markdown = text.replace(old, new), markdown.replace(old, new)
        if text != claim.text:
            self._splices.append((place.start, place.end, markdown))
        return claim.model_copy(update={"text": text, "markdown": markdown})
