"""The digest as Markdown."""

from collections.abc import Callable

from nightdesk.library.digest.night import Digest, DigestEntry
from nightdesk.money import dollars
from nightdesk.secrets import without_keys
from nightdesk.text import count, inline, link, one_line

LINES_SHOWN = 20
"""In each section, so that a long reading list does not bury the rest."""

Address = Callable[[DigestEntry], str | None]


def headline(digest: Digest) -> str:
    counts = f"{len(digest.finished)} finished, {len(digest.failed)} failed, {len(digest.waiting):,} waiting"
    return counts + (f", {count(len(digest.stale), 'report')} stale" if digest.stale else "")


def render_digest(digest: Digest, address: Address = lambda entry: entry.report) -> str:
    """`address` gives the link to a report: by default its path from the project's root."""
    parts = [
        f"# {inline(digest.project)}: digest of {digest.until:%Y-%m-%d}",
        f"Since {digest.since:%Y-%m-%d %H:%M}: {headline(digest)}.",
        _spend(digest),
        _section("Needs attention", [inline(problem) for problem in digest.problems]),
        _section("Finished", [_line(entry, address) for entry in digest.finished]),
        _section("Failed", [_line(entry, address) for entry in digest.failed]),
        _section("Waiting", [_line(entry, address) for entry in digest.waiting]),
        _section("Stale", [_line(entry, address) for entry in digest.stale]),
        "`nightdesk refresh REPORT` mends a stale report." if digest.stale else "",
    ]
    return without_keys("\n\n".join(filter(None, parts)))


def _spend(digest: Digest) -> str:
    if not digest.spent:
        return ""
    *earlier, (_, today) = sorted(digest.spent.items())
    cap = "" if digest.budget is None else f" of the daily budget of {dollars(digest.budget)}"
    return f"Spent today: {dollars(today)}{cap}." + "".join(f" On {day}: {dollars(spent)}." for day, spent in earlier)


def _section(heading: str, lines: list[str]) -> str:
    more = [f"and {len(lines) - LINES_SHOWN:,} more"] if len(lines) > LINES_SHOWN else []
    return "\n".join([f"## {heading}\n", *(f"- {line}" for line in lines[:LINES_SHOWN] + more)]) if lines else ""


def _line(entry: DigestEntry, address: Address) -> str:
    question, target = one_line(entry.question, 200), address(entry) if entry.report else None
    facts = [entry.job]
    if entry.status not in ("complete", "failed", "stale"):
        facts.append(entry.status.replace("_", " "))
    if entry.cost_usd is not None:
        facts.append(dollars(entry.cost_usd))
    if entry.report and target != entry.report:
        facts.append(inline(entry.report))
    message = f": {inline(one_line(entry.message, 300))}" if entry.message else ""
    return f"{link(question, target) if target else inline(question)} ({', '.join(facts)}){message}"
