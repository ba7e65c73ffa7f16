"""`reports/meta/daily_spend.json`: the day's spend for other programs to read, and to add their own to."""

import json
import logging
import time
from contextlib import suppress
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from nightdesk.decoding import decode, read_bytes
from nightdesk.errors import InputError, SetupError
from nightdesk.ledger.spend_tally import Stamp, Tally
from nightdesk.money import CENT, dollars
from nightdesk.queuefile.budget import MAX_BUDGET
from nightdesk.settings.project import Project
from nightdesk.storage.files import edit_file

log = logging.getLogger(__name__)

MAX_BYTES = 2**20
MAX_AMOUNT = 100_000
STAMP_VERSION = 1
_WRITE_SECONDS = 0.2


def spend_path(project: Project) -> Path:
    return project.root / "reports" / "meta" / "daily_spend.json"


def spent_today(project: Project) -> Decimal | None:
    """What the file says, which is quicker to ask than the ledger. None if it cannot say."""
    with suppress(InputError, ValueError):
        tally = _tally(_document(read_bytes(spend_path(project), MAX_BYTES)))
        return tally.total if tally.day == project.now().date().isoformat() else Decimal(0)
    return None


def sync_spend_file(project: Project) -> None:
    """Book today's spend that others put in the file, once, and then write the ledger's total to it."""
    from nightdesk.ledger.spend_merge import SpendMerge  # the ledger is slow to import

    merge, name = SpendMerge(project), project.relative(spend_path(project))
    stamp, notice = None, None

    def rewrite(data: bytes) -> bytes:
        nonlocal stamp, notice
        document: dict[str, Any] = {}
        found, stamp, notice = None, None, None
        try:
            if spend_path(project).exists():
                document = _document(data)
                found = _tally(document)
        except (InputError, ValueError) as damage:
            time.sleep(_WRITE_SECONDS)  # another program may be half way through writing it
            notice = logging.WARNING, f"{name} was damaged ({damage}), and is rebuilt from the ledger."
        day, stamp = merge.book(found)
        if found and found.day != day:
            notice = logging.INFO, f"A new day starts at zero. On {found.day}, {dollars(found.total)} was spent."
        ours = {"date": day, "budget": merge.budget(), "total_spent": stamp.total}
        document |= ours | {"nightdesk": {"version": STAMP_VERSION, **vars(stamp)}}
        return (json.dumps(document, indent=2, default=float) + "\n").encode()

    try:
        edit_file(project, spend_path(project), rewrite)
    except SetupError as error:
        if stamp is None:
            raise
        log.warning("%s The ledger has the day's spend all the same.", error)
        return
    if stamp:
        merge.note_written(stamp.total)
    if notice:
        log.log(*notice)


def _document(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise ValueError("it is larger than 1 MB")
    try:
        document = json.loads(decode(data, "it").text)
    except (ValueError, RecursionError):
        raise ValueError("it is not JSON") from None
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def _tally(document: dict[str, Any]) -> Tally:
    try:
        day = date.fromisoformat(str(document.get("date")).strip()[:10]).isoformat()
    except ValueError:
        raise ValueError("its date is not written as 2026-02-25") from None
    stamp, budget = _stamp(document.get("nightdesk")), _amount(document.get("budget"), "budget")
    if not CENT <= budget <= MAX_BUDGET and stamp is None:  # a cap from nightdesk.yaml has no such range
        raise ValueError("its budget is out of range")
    return Tally(day, _amount(document.get("total_spent"), "total_spent"), stamp)


def _stamp(written: Any) -> Stamp | None:
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        shares = {ledger: _amount(share, "share") for ledger, share in written["shares"].items()}
        return Stamp(str(written["ledger"]), _amount(written["total"], "total"), shares)
    return None


def _amount(value: object, key: str) -> Decimal:
    with suppress(ArithmeticError):
        amount = round(Decimal(str(value).strip().removeprefix("$")), 9)
        if 0 <= amount <= MAX_AMOUNT:
            return amount
    raise ValueError(f"its {key} is not an amount from 0 to {MAX_AMOUNT:,}")
