"""The section that a new version opens with."""

from nightdesk.text import fenced, inline, one_line
from nightdesk.track.state import AnswerChange, ChangeQuote


def what_changed(changes: list[AnswerChange]) -> str:
    """Markdown: before and after, each with its quote. It ends with the heading that the answer stands under."""
    if not changes:
        return ""
    blocks = ["## What changed"]
    for change in changes:
        if change.summary:
            blocks.append(f"**{inline(change.summary)}**")
        blocks.append(_quoted("Before", change.before) if change.before else "Before: nothing was quoted on this.")
        blocks.append(_quoted("Now", change.after) if change.after else "Now: the source no longer says so.")
    return "\n\n".join([*blocks, "## The answer now"])


def _quoted(when: str, quote: ChangeQuote) -> str:
    block = fenced(quote.text) if quote.is_code else f"> {inline(one_line(quote.text))}"
    return f"{when}, in {inline(quote.source)}:\n\n{block}"
