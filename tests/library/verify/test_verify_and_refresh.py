"""A report on the shop, and what happens to it as the shop changes."""

import json
import shutil

import pytest

from nightdesk.errors import SetupError
from nightdesk.library.verify import mending
from nightdesk.storage.files import write_file
from tests.engine.researcher import Researcher, leave_out_prefect
from tests.support import model as usual
from tests.support.model import block, subtask
from tests.support.shop import QUESTION, make_shop

QUOTES = {
    "Stock is reserved before the card is charged.": "reserve_stock(basket) ... order_total(basket))",
    "A basket under 30 pays a fee of 4.": "if total < 30:",
    "The card is tried 3 times, in `shop/payments.py`.": "for attempt in range(3):",
}


def scripted(call):
    if call.step == "plan":
        return usual.plan(call) | {"subtasks": [subtask("All of it", "order total", "charge card")]}
    if call.step == "gather":
        passages = call.tagged("passage")
        findings = [
            {"claim": claim, "quotes": [{"passage": id, "quote": quote}]}
            for claim, quote in QUOTES.items()
            for id, text in passages.items()
            if quote.partition(" ... ")[2] in text and quote.partition(" ... ")[0] in text
        ]
        return {"findings": findings, "summary": "", "answered": True, "missing": []}
    if call.step == "write":
        ids = {claim: call.text.partition(f"- {claim} [")[2][:8] for claim in QUOTES}
        blocks = [block(claim, id, kind="bullet") for claim, id in ids.items()]
        return {
            "sections": [{"heading": "Summary", "blocks": [*blocks, block("", blocks[2]["cites"][0], kind="excerpt")]}]
        }
    return None


@pytest.fixture
def report(root, model, monkeypatch):
    model.override = scripted
    with monkeypatch.context() as patched:
        leave_out_prefect(patched)
        done = Researcher(root).code()
    assert done.result.claims.model_dump() == {"kept": 4, "removed": 0}
    return done.path


def change(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def verdicts(cli, *flags):
    ran = cli("verify", "--json", *flags)
    return ran.code, {
        name: number
        for name, number in ran.json().items()
        if number and name not in ("checked", "reports", "unreadable")
    }


def test_it_verifies_in_a_fresh_copy_with_no_ledger(report, root, tmp_path, cli, monkeypatch):
    shutil.copytree(root, tmp_path / "clone", ignore=shutil.ignore_patterns(".nightdesk"))
    shutil.rmtree(root / "shop")
    monkeypatch.setenv("NIGHTDESK_HOME", str(tmp_path / "other home"))
    assert cli("-C", tmp_path / "clone", "verify", "--json").json()["ok"] == 3
    assert verdicts(cli) == (1, {"stale": 3})


def test_inserted_lines_and_a_renamed_file_are_moves_that_refresh_mends_for_free(report, root, cli, model):
    change(root / "shop/orders.py", '"""Taking', '# One.\n# Two.\n"""Taking')
    (root / "shop/payments.py").rename(root / "shop/cards.py")
    report.write_bytes(report.read_bytes().replace(b"\n", b"\r\n") + b"My own note.\r\n")
    before, calls = report.read_bytes(), len(model.calls)
    assert verdicts(cli) == (0, {"moved": 3})
    assert cli("refresh", report, "--json").json()["moved"] == 3
    expected = before.replace(b"payments.py", b"cards.py").replace(b"11-12", b"13-14").replace(b"L11-L12", b"L13-L14")
    assert report.read_bytes() == expected.replace(b".py:19", b".py:21").replace(b"#L19", b"#L21")
    assert verdicts(cli) == (0, {"ok": 3})
    assert len(model.calls) == calls


@pytest.mark.usefixtures("prefect_server")
def test_only_stale_claims_are_researched_again_and_the_users_edits_stay(report, root, cli, model):
    change(root / "shop/payments.py", "range(3)", "range(30)")
    change(report, "Stock is reserved before", "Mind: stock is held before")
    assert verdicts(cli) == (1, {"ok": 2, "stale": 1, "edited": 1})

    calls = len(model.calls)
    done = cli("refresh", report, "--json").json()
    assert (done["status"], done["renewed"], done["kept_edits"]) == ("complete", 2, 1)
    assert model.steps()[calls:] == ["renew", "judge"]
    assert "order_total" not in model.calls[calls].text
    text = report.read_text()
    assert "Mind: stock is held" in text and "This is how it is now." in text and "**Refreshed:**" in text
    assert "3 times" not in text and "range(3):" not in text
    assert verdicts(cli) == (0, {"ok": 3})


@pytest.mark.usefixtures("prefect_server")
def test_a_refresh_that_stops_between_its_two_files_is_finished_by_the_next(report, root, cli, model, monkeypatch):
    def no_room_for_evidence(path, content):
        if path == report.with_suffix(".evidence.json"):
            raise SetupError("The disk is full.")
        write_file(path, content)

    change(root / "shop/payments.py", "range(3)", "range(30)")
    with monkeypatch.context() as patched:
        patched.setattr(mending, "write_file", no_room_for_evidence)
        assert cli("refresh", report).code == 1
    renewed, calls = report.read_text(), len(model.calls)
    assert "This is how it is now." in renewed and verdicts(cli)[1] == {"ok": 2}
    assert cli("refresh", report, "--json").json()["status"] == "complete"
    assert (report.read_text(), len(model.calls), verdicts(cli)) == (renewed, calls, (0, {"ok": 3}))


@pytest.mark.usefixtures("prefect_server")
def test_a_claim_whose_code_is_gone_is_removed_and_said(report, root, cli, model):
    (root / "shop/payments.py").unlink()
    model.override = lambda call: {"claims": []} if call.step == "renew" else None
    assert "removed     The card is tried 3 times" in cli("refresh", report).out
    assert "tried 3 times" not in report.read_text() and "A basket under 30" in report.read_text()
    assert verdicts(cli) == (0, {"ok": 2})


def test_a_figure_that_changed_beside_the_quote_makes_it_stale(report, root, cli):
    change(root / "shop/orders.py", "total += 4", "total+=4")
    assert verdicts(cli) == (0, {"ok": 3})
    change(root / "shop/orders.py", "total+=4", "total += 40")
    assert verdicts(cli) == (1, {"ok": 2, "stale": 1})


def test_edits_are_noticed_but_rewrapping_and_deleting_are_not_faults(report, cli):
    change(report, "- Stock is reserved before", "* Stock is reserved\n  before")
    line = next(line for line in report.read_text().split("\n") if "A basket under" in line)
    change(report, line + "\n", "")
    assert verdicts(cli) == (0, {"ok": 2})
    change(report, "tried 3 times", "tried 8 times")
    change(report, "for attempt in range(3):", "while True:")
    assert verdicts(cli) == (1, {"ok": 2, "edited": 2})
    left = cli("refresh", report, "--json").json()["changes"]["left"]
    assert "the number 8" in left[0] and "quotation" in left[1]
    assert "tried 8 times" in report.read_text()


@pytest.mark.usefixtures("prefect_server")
def test_without_a_key_a_models_stale_claims_are_left(report, root, cli, monkeypatch):
    change(root / "shop/payments.py", "range(3)", "range(30)")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    before, ran = report.read_text(), cli("refresh", report)
    assert ran.code == 1 and "ANTHROPIC_API_KEY" in ran.err
    assert report.read_text() == before


def test_an_extractive_brief_is_requoted_with_no_model(cli, root, prefect_server):
    make_shop(root)
    report = root / cli("code", "How does order_total work?").out.strip()
    assert "total += 4" in report.read_text()
    change(root / "shop/orders.py", "total += 4", "total += delivery_fee()")
    assert cli("refresh", report).code == 0
    assert "total += delivery_fee()" in report.read_text() and "total += 4" not in report.read_text()
    assert verdicts(cli)[0] == 0


@pytest.mark.usefixtures("prefect_server")
def test_new_research_starts_from_what_still_verifies(report, root, cli, model):
    change(root / "shop/payments.py", "range(3)", "range(30)")
    model.override, calls = lambda call: None, len(model.calls)
    second = root / cli("code", "What does placing an order cost?").out.strip()
    plan = model.calls[calls].text
    assert "A basket under 30" in plan and "tried 3 times" not in plan
    assert "**Reused:** 2 findings" in second.read_text()
    sources = {
        each["locator"]["source"] for each in json.loads(second.with_suffix(".evidence.json").read_text())["evidence"]
    }
    assert all(source.startswith("shop/") for source in sources)


def test_reports_lists_ours_and_older_ones_and_a_later_format_is_refused(report, root, cli):
    (root / "reports/old.md").write_text("# An older question\n")
    listed = {each["question"]: each["status"] for each in cli("reports", "--json").json()}
    assert listed == {QUESTION: "complete", "An older question": None}
    assert "cannot be checked" in cli("verify", "reports/old.md").err
    change(report.with_suffix(".evidence.json"), '"version": 2', '"version": 3')
    ran = cli("verify", report)
    assert ran.code == 2 and "Upgrade nightdesk" in ran.err
