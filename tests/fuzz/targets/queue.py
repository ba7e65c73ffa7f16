"""The queue file and its edits."""

from collections import Counter
from decimal import Decimal

from nightdesk.decoding import decode
from nightdesk.queuefile.budget import MAX_BUDGET
from nightdesk.queuefile.edits import edited
from nightdesk.queuefile.lines import MAX_QUESTION, NotAnItem, QueueItem, clean_question
from nightdesk.queuefile.parser import COMPLETED, FAILED, QUEUED, parse_queue
from tests.fuzz.targets import as_saved, is_within

SEEDS = [
    *as_saved("""# Research Queue
<!-- a note
- [ ] --quick "hidden" -->
budget: $5.00 per day

## Queued
- [ ] --quick "code: Où est la clé?" <!-- mine -->
- [ ] —deep “Why &amp; how?”
stray line

## Completed
- [x] --standard "Done" → reports/done.md ($0.31)

## Failed
- [!] --quick "Broken" -> it timed out ($0.00)
"""),
    b'**Budget:** 1\n### queued\n- [ ] --quick "&#26085;" <!-- escaped --> <!-- open\nstill -->\n# Notes',
]
WORDS = ["## Queued\n", "## Completed\n", "## Failed\n", "### ", "- [ ] ", "[x]", "[!]", "--quick ", "<!--", "-->",
         "<!-- escaped -->", "&#10;", '" → ', " ($1.00)", "budget: ", "paper:", "“", "\u200b", "\u2028",
         "%%", "```\n", "~~~\n", "* [ ] ", "1. [ ] ", "\n  more"]  # fmt: skip


def check(data):
    file = decode(data)
    queue = parse_queue(file)
    assert edited(file, queue) == data
    assert queue.budget is None or 0 < queue.budget <= MAX_BUDGET
    assert all(0 < len(item.question) <= MAX_QUESTION for item in queue.items())
    last_line = file.text.rstrip().rpartition("\n")[2]
    for item in queue.items()[:2]:
        _check_edit(file, queue, [item], item.completed("reports/a.md", Decimal("0.10")), COMPLETED)
    for item in queue.items()[-1:]:
        _check_edit(file, queue, [item], item.failed(last_line, Decimal(0)), FAILED)
    for item in queue.items(FAILED)[:1]:
        _check_edit(file, queue, [item], item.queued(), QUEUED)
    try:
        added = QueueItem("deep", clean_question(last_line))
    except NotAnItem:
        return
    _check_edit(file, queue, [], added, QUEUED)


def _check_edit(file, queue, removed, added, section):
    """One item moves. The budget, every other item and every other line stay."""
    data = edited(file, queue, remove=removed, add=[added], to=section)
    after = parse_queue(decode(data))
    expected = _items(queue) - Counter((item.marker, *item.identity) for item in removed)
    assert _items(after) == expected + Counter([(added.marker, *added.identity)])
    assert after.budget == queue.budget
    gone = {item.line + more for item in removed for more in range(item.line_count)}
    kept = "".join(line.raw for line in queue.lines if line.number not in gone)
    assert is_within(file.encode(kept), data)


def _items(queue):
    return Counter((item.marker, *item.identity) for name in queue.sections for item in queue.items(name))
