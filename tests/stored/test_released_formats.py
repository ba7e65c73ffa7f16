"""What a release stored must open, whole, in every later one. Never regenerate these files; add a folder."""

import shutil
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

from nightdesk.engine.records import Assessment, Gathered, Plan
from nightdesk.engine.request import Result
from nightdesk.evidence.sources import Reading
from nightdesk.ledger.investigations import Investigations
from nightdesk.ledger.journal import Journal
from nightdesk.ledger.ledger import Ledger
from nightdesk.llm.replies import Reply
from tests.support.shop import make_shop

FIRST = Path(__file__).with_name("v1")


def test_a_first_format_ledger_keeps_its_spend_and_its_deferred_work(project, home):
    home.mkdir()
    with closing(sqlite3.connect(home / "ledger.db")) as database:
        database.executescript((FIRST / "ledger.sql").read_text().replace("{project}", str(project.root)))
    ledger = Ledger(project)
    [spend] = ledger.history("2026-01-01")
    assert (spend.day, spend.cost_usd) == ("2026-12-25", Decimal("0.0051068"))
    [deferred] = Investigations(project).since(0)
    assert Result.model_validate(deferred.result).status == "deferred"

    journal = Journal(ledger.database, deferred.id)
    assert sum(reply.cost for reply in journal.entries("call:", Reply).values()) == spend.cost_usd
    assert journal.get("step:survey", Reading).passages
    assert journal.get("step:plan", Plan).subtasks
    assert journal.get("step:gather:001", Gathered).evidence
    assert journal.get("step:assess:1", Assessment).met


def test_a_first_format_report_verifies_and_can_be_mended(cli, root):
    shutil.copytree(FIRST, make_shop(root) / "reports", ignore=shutil.ignore_patterns("*.sql"))
    # Under its real name, it would count as one of this repository's own reports.
    (root / "reports/evidence.json").rename(root / "reports/report.evidence.json")
    checked = cli("verify", "--json").json()
    assert checked["ok"] == checked["checked"] == 4 and checked["edited"] == 0
    orders = root / "shop/orders.py"
    orders.write_text("\n" + orders.read_text())
    assert cli("refresh", "reports/report.md", "--json").json()["moved"] > 0
    assert cli("verify", "--json").json()["ok"] == 4
