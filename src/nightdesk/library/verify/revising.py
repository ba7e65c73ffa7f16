"""Revises a report and its evidence file: moved citations, renewed claims, removed claims. All else stays."""

import re
from dataclasses import dataclass

from nightdesk.code.index.clone import is_git_url
from nightdesk.evidence.quotes import Evidence, with_surroundings
from nightdesk.library.verify.claim_places import find_places
from nightdesk.library.verify.editing import Changes, Editor, Renewals
from nightdesk.library.verify.evidence_check import Checked, Checker
from nightdesk.library.verify.statements import citations_of
from nightdesk.library.verify.tidying import (
    with_true_documents,
    with_true_notes,
    with_true_sources,
    without_uncited_sources,
    without_what_was_emptied,
)
from nightdesk.library.verify.today import as_today
from nightdesk.library.verify.verify import Verification
from nightdesk.report.addresses import Links
from nightdesk.report.answer import answer_sentence
from nightdesk.report.citations import Citations
from nightdesk.report.evidence_file import EvidenceFile
from nightdesk.report.inline_citations import InlineCitations
from nightdesk.text import count, digest, inline, link, one_line

_NOTE = re.compile(r"^- \*\*Refreshed:\*\* [^\n]*\n?", re.MULTILINE)
_NOTICE = re.compile(r"^> \*\*Changed since this was written\.\*\*[^\n]*\n(?:> [^\n]*\n)*\n?", re.MULTILINE)


@dataclass(frozen=True)
class Revision:
    text: str
    record: EvidenceFile
    changes: Changes


def revise(checker: Checker, verification: Verification, renewals: Renewals | None, original: str) -> Revision:
    """The report and its evidence file as they should now be. Without `renewals`, stale claims are left."""
    is_crlf = original.count("\r\n") == original.count("\n") > 0
    before = original.replace("\r\n", "\n") if is_crlf else original
    record = verification.record.model_copy(deep=True)
    evidence = {each.id: each for each in record.evidence}
    evidence |= {id: _updated(checked) for id, checked in verification.evidence.items()}
    evidence |= renewals.evidence if renewals else {}
    citations = _citations(checker, verification, evidence)

    named_before = citations_of(record, citations.links, {each.id: each for each in record.evidence}).named_documents()

    editor = Editor(before, verification, citations, renewals)
    text, claims = editor.edit()
    reworded = editor.adopt_headings()
    record.title = reworded.get(record.title, record.title)
    claims = [claim.model_copy(update={"section": reworded.get(claim.section, claim.section)}) for claim in claims]
    if isinstance(citations, InlineCitations):
        text, record.source_numbers = without_uncited_sources(text, claims, citations), citations.numbers
    else:
        text, record.sources = with_true_sources(text, claims, citations, editor.relinker.relink)
        text = with_true_documents(text, named_before, citations.named_documents(), citations.words)
        text = with_true_notes(text, record.claims, claims, citations.words)
    text = without_what_was_emptied(text, before)

    changes = editor.changes
    changed = [f"{each.evidence.locator.source}: {_how(each)}" for each in verification.changed]
    changes.changed = list(dict.fromkeys(changed))
    changes.left += [f"source [{entry.label}]: you changed its line" for entry in verification.edited_sources]
    changes.left += verification.miscalculated.values()
    text = _with_note(_with_notice(text, verification), changes, checker.project.now().date().isoformat())

    places = find_places(claims, text)
    record.claims = [claim for n, claim in enumerate(claims) if not (claim.is_label and places[n].state == "deleted")]
    record.answer = answer_sentence(record.claims, evidence)
    record.evidence = list(evidence.values())
    record.rejected += editor.rejected
    text = text.replace("\n", "\r\n") if is_crlf else text
    if digest(original) == record.report_hash:  # else the user has edited it, and that must stay known
        record.report_hash = digest(text)
    return Revision(text, record, changes)


def _updated(checked: Checked) -> Evidence:
    """The evidence at its place today. A page's old surroundings stay, so that a change there is still shown."""
    if checked.now is None:
        return checked.evidence
    evidence = as_today(checked).model_copy(update={"locator": checked.now})
    if checked.now.traits.is_page and checked.change and checked.change.is_near:
        return checked.evidence if evidence.before is None else evidence
    return evidence if evidence.before is None else with_surroundings(evidence, checked.text)


def _citations(checker: Checker, verification: Verification, evidence: dict[str, Evidence]) -> Citations:
    record, repo = verification.record, verification.record.repo
    found = [each for each in verification.evidence.values() if each.verdict != "unchecked"]
    if record.version == 1 and repo and is_git_url(repo) and found:
        repo = str(checker.repository(repo).root)  # its links lead into the clone
    citations = citations_of(record, Links(verification.report.parent, checker.project.root, repo), evidence)
    if isinstance(citations, InlineCitations):  # a source that was renamed keeps its number
        for each in found:
            if each.now and each.evidence.locator.source in citations.numbers:
                citations.numbers[each.now.source] = citations.numbers.pop(each.evidence.locator.source)
    return citations


def _how(checked: Checked) -> str:
    return checked.change.description if checked.change else ""


def _with_notice(text: str, verification: Verification) -> str:
    """Tell the reader, under the title, of pages that now say something else beside a quote."""
    pages = [each for each in verification.evidence.values() if each.evidence.locator.traits.is_page]
    if any(each.verdict == "unchecked" for each in pages) and _NOTICE.search(text):
        return text
    lines = []
    for each in verification.changed:
        if (locator := each.evidence.locator).traits.is_page:
            page = link(one_line(locator.title or locator.source, 80), locator.source)
            lines.append(f"> - {page}: {inline(_how(each))}\n")
    text = _NOTICE.sub("", text)
    if not lines:
        return text
    title = re.match(r"# [^\n]*\n\s*\n", text)
    at = title.end() if title else 0
    return f"{text[:at]}> **Changed since this was written.**\n{''.join(dict.fromkeys(lines))}\n{text[at:]}"


def _with_note(text: str, changes: Changes, today: str) -> str:
    if not (changes.renewed or changes.removed):
        return text
    done = f"{count(len(changes.renewed), 'claim')} renewed and {len(changes.removed)} removed"
    text = _NOTE.sub("", text)
    separator = "" if text.endswith("\n") else "\n"
    return f"{text}{separator}- **Refreshed:** {today}, {done} because sources had changed.\n"
