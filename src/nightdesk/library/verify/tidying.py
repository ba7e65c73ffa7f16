"""What a revised report needs beyond its claims: a true list of sources, and nothing left empty.

Each function takes and gives text whose lines end in \\n alone.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from nightdesk.library.verify.claim_places import SOURCE_LINE, citations_in
from nightdesk.library.verify.headings import headings_in, without_code
from nightdesk.report.citations import Citations
from nightdesk.report.evidence_file import SourceEntry, WrittenClaim
from nightdesk.report.inline_citations import InlineCitations
from nightdesk.report.labels import MARK, labels_in
from nightdesk.report.notes import legend, untested, working
from nightdesk.report.words import Words
from nightdesk.text import inline

_EMPTY_TABLE = re.compile(r"^\|[^\n]*\n\|[-| :]+\n(?!\|)\n?", re.MULTILINE)
_EMPTY_DIAGRAM = re.compile(r"^```mermaid\nflowchart TD\n```\n\n?(?:Drawn from [^\n]*\n\n?)?", re.MULTILINE)


def with_true_sources(
    text: str, claims: list[WrittenClaim], citations: Citations, relink: Callable[[str], str]
) -> tuple[str, list[SourceEntry]]:
    """The text and its entries, with a line for each label that is cited and for no other. Edited lines stay."""
    cited, labels = dict.fromkeys(id for claim in claims for id in claim.cites), _labels_cited(text)
    for entry in list(citations.entries):
        entry.cites = [id for id in cited if id in entry.cites] or entry.cites
        if entry.label not in labels:
            citations.entries.remove(entry)
            text = _without_source_line(text, relink(entry.markdown))

    entries = citations.described()
    for old, new in zip(citations.entries, entries, strict=True):
        was_link = old.markdown.partition("]")[2].startswith(":")
        if old.markdown and was_link == new.is_link:
            text = text.replace(relink(old.markdown), new.markdown, 1)
        else:
            text = _with_source_line(_without_source_line(text, relink(old.markdown)), new, citations.words)
    return text, entries


def with_true_documents(text: str, before: list[str], now: list[str], words: Words) -> str:
    """The lines under Sources for the documents that marks name, as they are `now`. Edited lines stay."""
    heading = f"\n## {inline(words.sources)}\n\n"
    above, found, below = text.rpartition(heading)
    if not found:
        return text
    for line in before:
        if line not in now:
            below = below.replace(f"- {line}\n", "", 1)
    added = "".join(f"- {line}\n" for line in now if line not in before)
    return above + heading + added + (below if added else below.lstrip("\n"))


def with_true_notes(text: str, before: list[WrittenClaim], claims: list[WrittenClaim], words: Words) -> str:
    """The notes on sketches, reasoning and working, for the claims that now stand. Edited lines stay."""
    if (old := untested(before, words)) and not untested(claims, words):
        text = text.replace(f"\n{old}\n\n", "\n").replace(f" {old}", "")
    for note in (legend, working):
        old, new = note(before, words), note(claims, words)
        if old:
            text = text.replace(f"- {old}\n", f"- {new}\n" if new else "")
        elif new:
            text = f"{text.rstrip()}\n- {new}\n"
    return text


def without_uncited_sources(text: str, claims: list[WrittenClaim], citations: InlineCitations) -> str:
    """For format 1. Its list is numbered, and would be shown renumbered once it has a gap, so it becomes bullets."""
    cited = {
        citations.evidence[id].locator.source for claim in claims for id in claim.cites if id in citations.evidence
    }
    uncited = {source: number for source, number in citations.numbers.items() if source not in cited}
    listing = re.search(r"(?ms)^## Sources\n.*?(?=^## |\Z)", text)
    if not uncited or not listing:
        return text
    lines = re.sub(r"(?m)^(\d+)\. ", r"- [\1] ", listing[0])
    for source, number in uncited.items():
        lines = re.sub(rf"(?m)^- \[{number}\] [^\n]*\n?", "", lines)
        del citations.numbers[source]
    return text[: listing.start()] + lines + text[listing.end() :]


def without_what_was_emptied(text: str, before: str) -> str:
    """Drop the tables, diagrams and headings that now have nothing in them. The user's own empty ones stay."""
    for pattern in (_EMPTY_TABLE, _EMPTY_DIAGRAM):
        already_empty = pattern.findall(before)
        for found in reversed(list(pattern.finditer(text))):
            if found[0] not in already_empty:
                text = text[: found.start()] + text[found.end() :]
    theirs = {before[start:end].strip() for start, end in _empty_headings(before)}
    while emptied := [(start, end) for start, end in _empty_headings(text) if text[start:end].strip() not in theirs]:
        start, end = emptied[-1]
        text = text[:start] + text[end:]
    return text


def _labels_cited(text: str) -> set[str]:
    labels: set[str] = set()
    for line in SOURCE_LINE.sub("", without_code(text)).split("\n"):
        for found in citations_in(line):
            if mark := MARK.fullmatch(found[0]):
                labels.update(labels_in(mark))
    return labels


def _without_source_line(text: str, markdown: str) -> str:
    """Code may have moved to the very lines that a stale entry names, so only the likeliest line goes."""
    label = markdown[1:].partition("]")[0]
    lines = [line for line in SOURCE_LINE.finditer(text) if line[1] == label]
    if not lines:
        return text
    line = next((line for line in lines if line[0].endswith(markdown)), lines[-1])
    above, below = text[: line.start()], text[line.end() :].removeprefix("\n")
    return above + (below.removeprefix("\n") if above.endswith("\n\n") else below)


def _with_source_line(text: str, entry: SourceEntry, words: Words) -> str:
    """After the last line of its kind. A link's definition needs no heading."""
    prose, heading = without_code(text), f"## {inline(words.sources)}\n\n"
    if alike := [line for line in SOURCE_LINE.finditer(prose) if line[0].startswith("[") == entry.is_link]:
        return f"{text[: alike[-1].end()]}\n{entry.line}{text[alike[-1].end() :]}"
    if not entry.is_link and f"\n{heading}" in text:
        above, _, below = text.partition(f"\n{heading}")
        gap = "\n" if below.startswith("- ") else "\n\n"
        return f"{above}\n{heading}{entry.line}{gap}{below}"
    methodology = prose.rfind("\n## ") + 1 or len(text)
    return f"{text[:methodology]}{'' if entry.is_link else heading}{entry.line}\n\n{text[methodology:]}"


def _empty_headings(text: str) -> Iterator[tuple[int, int]]:
    """The span of each heading, with its blank lines, that is followed at once by one of its level or above."""
    for this, following in pairwise(headings_in(text)):
        if len(following["level"]) <= len(this["level"]) and not _shown(text[this.end() : following.start()]):
            yield this.start(), following.start() - len(text[this.end() : following.start()].lstrip())


def _shown(markdown: str) -> str:
    """Without the definitions of links, which a reader does not see."""
    return SOURCE_LINE.sub(lambda line: "" if line[0].startswith("[") else line[0], markdown).strip()
