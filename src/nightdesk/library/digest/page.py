"""The digest as Markdown."""

from collections.abc import Callable

from nightdesk.library.digest.content import Digest, DigestEntry, TrackedAnswer
from nightdesk.money import dollars
from nightdesk.secrets import without_keys
from nightdesk.text import count, inline, link, one_line

LINES_SHOWN = 20
"""So many reports come with their answers, and so much waiting work is listed."""

Address = Callable[[str], str | None]
"""Gives the link to a report, from its path."""


def headline(digest: Digest) -> str:
    parts = [f"{count(len(digest.changed), 'answer')} changed"] if digest.changed else []
    parts += [
        f"{len(digest.finished):,} finished",
        f"{len(digest.failed):,} failed",
        f"{len(digest.waiting):,} waiting",
    ]
    if unchecked := [each for each in digest.tracked if each.status in ("unchecked", "deferred", "failed")]:
        parts.append(f"{count(len(unchecked), 'standing question')} not checked")
    if digest.stale:
        parts.append(f"{count(len(digest.stale), 'report')} stale")
    return ", ".join(parts)


def linked_reports(digest: Digest) -> list[str]:
    """The paths that `render_digest` will ask an address for."""
    entries: list[DigestEntry | TrackedAnswer] = [*digest.tracked, *digest.finished, *digest.stale]
    return list(dict.fromkeys(each.report for each in entries if each.report))


def render_digest(digest: Digest, address: Address = lambda report: report) -> str:
    """By default a link is the report's path from the project."""
    finished = [_line(entry, address, with_answer=n < LINES_SHOWN) for n, entry in enumerate(digest.finished)]
    parts = [
        f"# {inline(digest.project)}: digest of {digest.until:%Y-%m-%d}",
        f"Since {digest.since:%Y-%m-%d %H:%M}: {headline(digest)}.",
        _section("Changed answers", [_changed(each, address) for each in digest.changed]),
        _section("Needs attention", [inline(problem) for problem in digest.problems]),
        _section("Finished", finished),
        _section("Failed", [_line(entry, address) for entry in digest.failed]),
        _section("Standing questions", [_tracked(each, address) for each in digest.other_tracked]),
        _section("Waiting", _waiting(digest, address)),
        _section("Stale", [_line(entry, address) for entry in digest.stale]),
        "`nightdesk refresh REPORT` mends a stale report." if digest.stale else "",
        _spend(digest),
    ]
    return without_keys("\n\n".join(filter(None, parts)))


def _spend(digest: Digest) -> str:
    if not digest.spent:
        return ""
    *earlier, (_, today) = sorted(digest.spent.items())
    cap = digest.binding_cap
    if cap and cap.is_overall:
        sentences = [
            f"Spent today: {dollars(today)}.",
            f"The cap that binds is {cap.name}: {dollars(cap.spent)} of {dollars(cap.amount)} is spent.",
        ]
    elif cap:
        sentences = [f"Spent today: {dollars(cap.spent)} of the daily budget of {dollars(cap.amount)}."]
    else:
        sentences = [f"Spent today: {dollars(today)}."]
    sentences += [f"On {day}: {dollars(spent)}." for day, spent in earlier]
    return f"## Spend\n\n{' '.join(sentences)}"


def _section(heading: str, lines: list[str]) -> str:
    return "\n".join([f"## {heading}\n", *(f"- {line}" for line in lines)]) if lines else ""


def _waiting(digest: Digest, address: Address) -> list[str]:
    """A long reading list must not bury the rest."""
    lines = [_line(entry, address) for entry in digest.waiting[:LINES_SHOWN]]
    if (more := len(digest.waiting) - LINES_SHOWN) > 0:
        lines.append(f"and {more:,} more, which `nightdesk queue status` and `nightdesk papers list` show")
    return lines


def _question(question: str, report: str | None, address: Address) -> str:
    words, target = one_line(question, 200), address(report) if report else None
    return link(words, target) if target else inline(words)


def _line(entry: DigestEntry, address: Address, *, with_answer: bool = False) -> str:
    facts = [inline(entry.job)]
    if entry.status not in ("complete", "failed", "stale"):
        facts.append(entry.status.replace("_", " "))
    if entry.cost_usd is not None and not (entry.never_began and not entry.cost_usd):
        facts.append(dollars(entry.cost_usd))
    said = [entry.answer] if with_answer and entry.answer else []
    if entry.message:
        said.append(entry.message)
    ending = f": {' '.join(inline(one_line(each, 400)) for each in said)}" if said else ""
    return f"{_question(entry.question, entry.report, address)} ({', '.join(facts)}){ending}"


def _tracked(tracked: TrackedAnswer, address: Address) -> str:
    return f"{_question(tracked.question, tracked.report, address)} {inline(one_line(tracked.headline, 400))}"


def _changed(tracked: TrackedAnswer, address: Address) -> str:
    lines = [f"{_question(tracked.question, tracked.report, address)} {inline(one_line(tracked.lead, 600))}".rstrip()]
    for change in tracked.changes[:3]:
        for label, quote in (("Before", change.before), ("Now", change.after)):
            if quote:
                lines.append(f"  - {label}: “{inline(one_line(quote.text, 300))}”")
    if more := len(tracked.changes[3:]):
        lines.append(f"  - and {count(more, 'more change')}")
    return "\n".join(lines)
