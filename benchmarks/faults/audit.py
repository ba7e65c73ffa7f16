"""What must never happen. It reads the files and the ledger's tables itself, with none of the product's parsers."""

import json
from collections import Counter
from decimal import Decimal
from pathlib import Path

import sqlalchemy as sa

from benchmarks.faults.work import OWN_LINES, TORN_LINE
from nightdesk.text import digest

COUNTERS = OVERSPEND, REPEATED, LOST, DAMAGED = (
    "overspend",
    "answered requests repeated",
    "items lost or doubled",
    "files damaged",
)
STAGED = ".nightdesk-tmp"
"""The ending of a file that a write had not yet put in place."""


class Books:
    """The ledger as an attempt left it."""

    def __init__(self, url):
        self.health, self.states, self.charges, self.replies = "ok", [], [], []
        url = sa.make_url(url)
        if url.get_backend_name() == "sqlite" and not Path(url.database).exists():
            return
        with sa.create_engine(url, poolclass=sa.NullPool).connect() as ledger:
            self._read(ledger)

    def _read(self, ledger):
        def rows(query):
            return ledger.execute(sa.text(query)).all()

        if ledger.dialect.name == "sqlite":
            [[self.health], *_] = rows("PRAGMA integrity_check")
        if sa.inspect(ledger).has_table("nightdesk_journal"):
            self.states = [state for [state] in rows("SELECT state FROM nightdesk_investigations")]
            self.charges = rows("SELECT label, state, amount FROM nightdesk_charges")
            query = """SELECT question, value FROM nightdesk_journal AS journal JOIN nightdesk_investigations
                       ON id = investigation WHERE journal.key LIKE 'call:%'"""
            self.replies = [(question, json.loads(value)) for question, value in rows(query)]

    @property
    def total(self):
        return Decimal(sum(amount for _, _, amount in self.charges)).scaleb(-12)

    def has_answered(self, call):
        """Whether the journal holds a reply to this turn of this conversation. Only text is alike in all APIs."""
        opening = _text(call.body["messages"][0]["content"])
        conversations = {
            (question, reply["label"])
            for question, reply in self.replies
            if _text(reply["sent"]) == opening and call.body["system"].startswith(reply["system"])
        }
        return any(
            (question, reply["label"]) in conversations and call.text.endswith(_text(reply["sent"]))
            for question, reply in self.replies
        )


def _text(content):
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text") or block["content"] for block in content)


def overspend(bill, cap, books):
    if bill > cap:
        yield f"billed ${bill} under a cap of ${cap}"
    if bill > books.total:
        yield f"billed ${bill}, but the ledger has ${books.total}"


def repeats(calls, queries, before, books):
    """`calls` are this attempt's. A step that was bought again under another prompt counts too.

    One with other instructions is another step, such as a draft without tools once there is no money for them.
    """
    yield from (f"a journalled {call.step} call was sent again" for call in calls if before.has_answered(call))
    steps = Counter(
        (question, reply["label"], reply["system"], "tool_result" in str(reply["sent"]))
        for question, reply in books.replies
    )
    yield from (f"{step[1]} of {step[0]!r} was answered twice" for step, times in steps.items() if times > 1)
    settled = sum(state == "settled" and amount > 0 for _, state, amount in books.charges)
    if settled > len(books.replies) + len(set(queries)):
        yield "more calls were settled than there are different replies and searches"


def misplaced(work):
    yield from (f"{item} is listed {times} times" for item, times in work.entries().items() if times != 1)


def unfinished(work):
    yield from (f"{found} {what}, not {wanted}" for what, found, wanted in work.products() if found != wanted)


def damage(work, books, *, at_end):
    if books.health != "ok":
        yield f"the ledger: {books.health}"
    for name, own in OWN_LINES.items():
        lines = (work.root / name).read_bytes().splitlines() if (work.root / name).exists() else []
        yield from (f"{name} has lost {line}" for line in own if line.encode() not in lines)
    for path in work.root.rglob("*"):
        if path.is_file() and path.suffix not in (".lock", STAGED) and not _is_whole(path, at_end):
            yield f"{path.relative_to(work.root)} is not whole"


def _is_whole(path, at_end):
    data, evidence = path.read_bytes(), path.with_suffix(".evidence.json")
    try:
        if path.suffix == ".json":
            json.loads(data)
        elif path.suffix == ".jsonl":
            for line in data.decode().splitlines():
                line == TORN_LINE or json.loads(line)
        elif evidence.exists():  # until the end, its evidence file may be a step ahead of a report
            is_as_checked = digest(data.decode()) == json.loads(evidence.read_bytes())["report_hash"]
            return is_as_checked or (not at_end and b"**Cost" in data)
    except ValueError:
        return False
    may_be_empty = path.name == "published.txt" or path.parent.name == "written"
    return bool(data) or may_be_empty or ".db" in path.name or ".sqlite" in path.name
