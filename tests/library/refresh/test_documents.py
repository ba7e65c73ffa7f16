"""Reports on pages, local files and papers, as their sources change."""

import asyncio
import re

import pytest

from nightdesk.evidence.claims import Calculation, Claim
from nightdesk.evidence.quotes import cite
from nightdesk.evidence.sources import Locator
from nightdesk.flows.investigation import investigation, result_of
from nightdesk.papers.summary.job import summary_request
from nightdesk.settings.project import load_project
from nightdesk.web.sources.reread import passages_again
from tests.library.verify.test_verify_and_refresh import change, verdicts
from tests.papers.fulltext.papers import LANTERN, as_html
from tests.report.reports import from_file, publish
from tests.support import model as usual
from tests.support.loopback import Response
from tests.support.model import block
from tests.support.office import make_xlsx

QUESTION = "How long does a SQLite writer wait for the lock?"
WAIT = "A SQLite writer that cannot get the lock waits for 5 seconds"
NOTES = f"""# Locks

{WAIT}. The lock is then tried 12 more times. It is a file lock.

# Logs

In WAL mode a SQLite writer appends to a log, so readers never wait for the lock.
"""


def says(claim, quote):
    def reply(call):
        quotes = [{"passage": id, "quote": quote} for id, text in call.tagged("passage").items() if quote in text]
        if call.step == "gather":
            findings = [{"claim": claim, "quotes": quotes[:1]}]
            return {"findings": findings, "summary": "", "answered": True, "missing": []}
        if call.step == "write":
            blocks = [block(claim, next(iter(call.tagged("evidence"))), kind="bullet")]
            return {"sections": [{"heading": usual.headings(call)[0], "blocks": blocks}]}
        return {"claims": [{"claim": 0, "text": claim, "quotes": quotes[:1]}]} if call.step == "renew" else None

    return reply


@pytest.fixture
def notes(root):
    (root / "notes").mkdir()
    (root / "notes/locks.md").write_text(NOTES)
    return root / "notes/locks.md"


@pytest.fixture
def ask(cli, root, prefect_server):
    return lambda *flags, question=QUESTION: root / cli("web", question, "--quick", *flags).out.strip()


def test_a_local_files_changed_sentence_is_quoted_anew_and_its_new_name_is_followed(ask, cli, notes):
    report = ask("--source", notes.parent)
    before = report.read_text()
    change(notes, "5 seconds", "50 seconds")
    assert cli("refresh", report, "--json").json()["renewed"] == 1
    notes.rename(notes.with_name("waits.md"))
    assert cli("refresh", report, "--json").json()["moved"] == 2
    assert report.read_text().startswith(before.replace("5 seconds", "50 seconds").replace("locks.md", "waits.md"))
    assert verdicts(cli) == (0, {"ok": 2})


def test_a_figure_is_stale_if_it_grew_a_digit_but_not_if_its_paragraph_was_touched(ask, cli, notes, model):
    model.override = says("It waits for 5 seconds, and tries 12 more times.", "the lock waits for 5")
    ask("--source", notes)
    for old, new, expected in [("a file lock", "an advisory lock", "ok"), ("12", "120", "stale"), ("5", "50", "stale")]:
        notes.write_text(NOTES.replace(old, new))
        assert verdicts(cli)[1] == ({"ok": 1, "changed": 1} if expected == "ok" else {"stale": 1})


def test_a_folder_outside_the_project_that_is_not_here_is_unchecked(ask, cli, notes, tmp_path):
    outside = notes.parent.rename(tmp_path / "outside")
    report = ask("--source", outside)
    outside.rename(tmp_path / "unmounted")
    assert verdicts(cli) == (0, {"unchecked": 2})
    assert cli("refresh", report, "--json").json()["status"] == "partial"
    assert WAIT in report.read_text()


@pytest.mark.slow
def test_a_pages_finding_is_reused_and_renewed_but_never_removed_unresearched(ask, cli, web, model):
    model.override = says("It waits 5 seconds.", "which is 5 seconds")
    report = ask()
    assert "**Reused:** 1 finding" in ask(question="How long does a SQLite writer wait?").read_text()
    changed, before = web.pages["/sqlite-locking"].replace("5 seconds", "50 seconds"), report.read_text()

    class Flaky(dict):
        """The page is there for the free mending and for the flow, and then no more."""

        def get(self, path, default):
            is_up = web.fetched.count("/sqlite-locking") <= fetched + 2
            return (changed if is_up else Response("Busy", 503)) if path == "/sqlite-locking" else default

    web.pages, fetched = Flaky(), web.fetched.count("/sqlite-locking")
    assert cli("refresh", report).code == 1
    assert report.read_text() == before

    web.pages = {"/sqlite-locking": changed}
    renew = says("It waits 50 seconds.", "which is 50 seconds")
    model.override = lambda call: "No JSON." if call.step == "judge" else renew(call)
    assert cli("refresh", report).code == 1
    assert report.read_text() == before
    model.override = renew
    assert cli("refresh", report).code == 0
    assert report.read_text().startswith(re.sub(r"5(?=( |%20)seconds)", "50", before))
    assert model.steps().count("renew") == 1


def test_a_summary_is_requoted_in_place_and_the_older_kept_copy_calls_nothing_stale(cli, scholar, root, prefect_server):
    scholar.add(LANTERN, html=as_html())
    request = summary_request(load_project(root), LANTERN, "extractive")
    report = root / asyncio.run(result_of(investigation(request))).report
    before = report.read_text()
    scholar.files["html", LANTERN.arxiv_id] = as_html().replace(b"18.2%", b"19.4%")
    assert cli("refresh", report, "--json").json()["renewed"] == 1
    assert report.read_text().startswith(before.replace("18.2%", "19.4%"))
    assert verdicts(cli, "--online")[1].keys() == {"ok"}
    assert verdicts(cli)[1].keys() == {"ok", "unchecked"}


def test_a_sheets_row_is_followed_when_it_moves_and_quoted_anew_when_it_changes(root, project, cli, prefect_server):
    def save(*rows):
        (root / "terms.xlsx").write_bytes(make_xlsx(Terms=[["Plan", "Notice period", "Days"], *rows]))

    save(["Basic", "by letter", 30], ["Premium", "by letter or mail", 90])
    [passage] = asyncio.run(passages_again(project, Locator(kind="file", source="terms.xlsx", content_hash="")))
    row = cite(passage, "Premium | by letter")
    report = publish(root, [Claim(kind="excerpt", cites=[row.id])], [row], writer="extractive")
    assert "sheet Terms, row 3" in report.read_text()

    save(["Trial", "none", 0], ["Basic", "by letter", 30], ["Premium", "by letter or mail", 90])
    assert "row 3 → terms.xlsx, sheet Terms, row 4" in cli("refresh", report).out
    save(["Premium", "by letter or mail", 60], ["Basic", "by letter", 30])
    assert cli("refresh", report, "--json").json()["renewed"] == 1
    assert "| 60 |" in report.read_text() and re.findall(r"row \d", report.read_text()) == ["row 2"]
    assert verdicts(cli) == (0, {"ok": 1})


def test_a_model_renews_a_calculation_and_the_answer_that_uses_it(root, cli, model, prefect_server):
    (root / "pool.py").write_text("SIZE = 20\n")
    size = from_file(root, "pool.py", "SIZE = 20")
    total = Claim(text="In all, 160.", cites=[size.id], calculations=[Calculation(expression="20 * 8", result="160")])
    report = publish(root, [Claim(text="Allow 160.", inference=True), total], [size], question="With 8 pools?")
    change(root / "pool.py", "20", "30")

    def renew(call):
        quotes = [{"passage": id, "quote": "SIZE = 30"} for id in call.tagged("passage")]
        sums = [{"expression": "30 * 8", "result": "240"}]
        answer = {"claim": 0, "text": "Allow 240.", "quotes": []}
        return {"claims": [answer, {"claim": 1, "text": "In all, 240.", "quotes": quotes, "calculations": sums}]}

    model.override = lambda call: renew(call) if call.step == "renew" else None
    assert cli("refresh", "last", "--json").json()["renewed"] == 2
    assert "Allow 240.\n" in report.read_text() and "160" not in report.read_text()
    assert verdicts(cli) == (0, {"ok": 1, "calculations": 1})
