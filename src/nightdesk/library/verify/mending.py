"""Edits a report in place: moved citations, renewed claims, removed claims. Every other character stays."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from nightdesk.decoding import decode, read_bytes
from nightdesk.evidence.claims import Claim, Rejected
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator
from nightdesk.library.verify.claim_places import Place, cited_line, find_places, without_links
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.library.verify.verify import Verification, as_today, fault_today
from nightdesk.report.evidence_file import MAX_BYTES, WrittenClaim
from nightdesk.report.listing import evidence_path
from nightdesk.report.markdown import References, describe_source, render_claim
from nightdesk.settings.project import Project
from nightdesk.storage.files import edit_file, write_file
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


def mend(checker: Checker, verification: Verification, renewals: Renewals | None = None) -> Changes:
    """Mend what is free to mend. With `renewals`, also replace the stale claims, and remove those that have none."""
    project, report = checker.project, verification.report
    attempts: list[tuple[Changes, Path]] = []

    def change(data: bytes) -> bytes:
        decoded = decode(data, report)
        mending = _Mending(checker, verification, renewals, decoded.text)
        mended = decoded.bom + mending.text.encode(decoded.encoding, errors="xmlcharrefreplace")
        attempts.append((mending.changes, waiting := _waiting_evidence(project, report, mended)))
        if mending.record != verification.record:
            write_file(waiting, mending.record.to_json())
        return mended

    edit_file(project, report, change)
    changes, waiting = attempts[-1]
    _put_in_place(waiting, report)
    return changes


def finish_mending(project: Project, report: Path) -> None:
    """If a mending stopped after it had changed the report, bring the evidence file up to it."""
    _put_in_place(_waiting_evidence(project, report, read_bytes(report, MAX_BYTES)), report)


def _waiting_evidence(project: Project, report: Path, content: bytes) -> Path:
    """Two files cannot be replaced as one, so new evidence waits under the name of the text that it goes with."""
    return project.state_dir() / "mending" / digest(project.relative(report), content.decode("latin-1"))


def _put_in_place(waiting: Path, report: Path) -> None:
    with suppress(FileNotFoundError):
        write_file(evidence_path(report), waiting.read_bytes())
        waiting.unlink()


class _Mending:
    def __init__(self, checker: Checker, verification: Verification, renewals: Renewals | None, text: str) -> None:
        self._checked, self._renewals, self._before = verification.evidence, renewals, text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self.record, self.changes = verification.record.model_copy(deep=True), Changes()
        self._references = self._references_of(checker, verification.report)
        self._moves = [
            (each.evidence.locator, each.now) for each in self._checked.values() if each.verdict == "moved" and each.now
        ]
        self.changes.moved = list(dict.fromkeys(f"{old.label} → {new.label}" for old, new in self._moves))
        self._splices: list[tuple[int, int, str]] = []
        self._links = {self._label(old): self._references.cite(new) for old, new in self._moves if old.kind == "code"}

        self._evidence = {each.id: each for each in self.record.evidence}
        for id, checked in self._checked.items():
            if checked.now:
                self._evidence[id] = as_today(checked).model_copy(update={"locator": checked.now})
        self._evidence |= renewals.evidence if renewals else {}
        places = find_places(self.record.claims, text)
        claims = [self._mend(claim, place) for claim, place in zip(self.record.claims, places, strict=True)]
        self.record.claims, self.record.evidence = list(filter(None, claims)), list(self._evidence.values())
        self.record.source_numbers = self._references.numbers
        self.text = self._spliced(checker.project.now().date().isoformat())
        if digest(text) == self.record.report_hash:  # else the user has edited it, and that must stay known
            self.record.report_hash = digest(self.text)

    def _references_of(self, checker: Checker, report: Path) -> References:
        has_code = any(each.now and each.now.kind == "code" for each in self._checked.values()) or self._renewals
        code_root = checker.repository(self.record.repo).root if self.record.repo and has_code else None
        numbers = dict(self.record.source_numbers)
        for each in self._checked.values():
            if each.now and each.evidence.locator.source in numbers:
                numbers[each.now.source] = numbers.pop(each.evidence.locator.source)
        return References(report.parent, checker.project.root, code_root, self.record.numbered, numbers)

    def _mend(self, claim: WrittenClaim, place: Place) -> WrittenClaim | None:
        if place.state == "deleted":
            return None
        name = one_line(claim.text or without_links(claim.markdown), 100)
        stale = [each for id in claim.cites if (each := self._checked.get(id)) and each.verdict == "stale"]
        if place.state == "edited":
            claim = self._adopt(claim, place, name)
        if stale and (claim.by_user or place.state == "edited"):
            self.changes.left.append(f"{name}: your words rest on {stale[0].evidence.locator.label}, which has changed")
        elif stale and self._renewals:
            return self._replace(claim, place, self._renewals.claims.get(claim.markdown), name)
        elif stale:
            self.changes.left.append(f"{name}: {stale[0].evidence.locator.label} is stale")
        moved = claim.model_copy(update={"markdown": self._relinked(claim.markdown)})
        return moved if claim.by_user or place.state == "edited" else self._renamed(moved, place)

    def _adopt(self, claim: WrittenClaim, place: Place, name: str) -> WrittenClaim:
        """The user's words become the claim, if they pass the checks."""
        line = self._before[place.start : place.end].rstrip()
        words = re.sub(r"\\(?=\W)|\*Inference:\*|\([, ]*\)$", "", without_links(line).strip(" |")).strip()
        edited = claim.model_copy(update={"text": words, "markdown": claim.markdown.replace(cited_line(claim), line)})
        cited = [self._checked[id] for id in claim.cites if id in self._checked]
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

    def _replace(self, claim: WrittenClaim, place: Place, new: Claim | None, name: str) -> WrittenClaim | None:
        if new is None:
            line_start, line_end = self._before.rfind("\n", 0, place.start) + 1, self._before.find("\n", place.end) + 1
            after_blank = self._before.startswith(self._newline, line_end) and claim.kind in ("text", "excerpt")
            self._splices.append((line_start, (line_end or len(self._before)) + len(self._newline) * after_blank, ""))
            self.record.rejected.append(Rejected(text=claim.text, cites=claim.cites, reason="its source changed"))
            self.changes.removed.append(name)
            return None
        new = new.model_copy(update={"section": claim.section})
        markdown = render_claim(new, self._evidence, self._references)
        self._splices.append((place.start, place.end, markdown))
        old_locators = [self._evidence[id].locator for id in claim.cites if id in self._evidence]
        self._links |= {  # a diagram's citations stand apart from its edges
            self._label(old): self._references.cite(self._evidence[new.cites[0]].locator)
            for old in old_locators
            if claim.kind == "edge" and old.kind == "code" and self._label(old) not in self._links
        }
        same = new.text == claim.text
        self.changes.renewed.append(f"{name} (new quote)" if same else f"{name} → {one_line(new.text, 200)}")
        return WrittenClaim(**new.model_dump(), markdown=markdown)

    def _renamed(self, claim: WrittenClaim, place: Place) -> WrittenClaim:
        """A claim that names a file that was renamed gets its new name."""
        for checked in filter(None, map(self._checked.get, claim.cites)):
            old, new = f"`{checked.evidence.locator.source}`", checked.now and f"`{checked.now.source}`"
            if new and new != old and old in claim.text:
                changes = {"text": claim.text.replace(old, new), "markdown": claim.markdown.replace(old, new)}
                claim = claim.model_copy(update=changes)
                self._splices = [each for each in self._splices if each[0] != place.start]
                self._splices.append((place.start, place.end, claim.markdown))
        return claim

    def _label(self, locator: Locator) -> str:
        return self._references.cite(locator).partition("](")[0]

    def _relinked(self, text: str) -> str:
        """In one pass, since one citation's new place may be another's old one."""
        text = re.sub(
            r"(\[(?:\\.|[^\]\\\n]){1,500})\]\([^)\s]*\)", lambda found: self._links.get(found[1], found[0]), text
        )
        for old, new in self._moves:
            if old.kind != "code" and old.source != new.source:
                text = text.replace(describe_source(old, self._references), describe_source(new, self._references))
                text = text.replace(f"]({self._references.target(old)}", f"]({self._references.target(new)}")
        return text

    def _spliced(self, today: str) -> str:
        pieces, position = [], 0
        for start, end, replacement in sorted(self._splices):
            pieces += [self._relinked(self._before[position:start]), replacement.replace("\n", self._newline)]
            position = end
        text = "".join([*pieces, self._relinked(self._before[position:])])
        if not (self.changes.renewed or self.changes.removed):
            return text
        done = f"{count(len(self.changes.renewed), 'claim')} renewed and {len(self.changes.removed)} removed"
        text = _NOTE.sub("", text)
        separator = "" if text.endswith("\n") else self._newline
        return f"{text}{separator}- **Refreshed:** {today}, {done} because sources had changed.{self._newline}"
