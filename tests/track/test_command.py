import re

import pytest

from nightdesk.track.questions import FILE
from tests.support.loopback import Response
from tests.support.model import add_step, error
from tests.support.web import page

QUESTION = "How long are customer logs retained?"


def policy(days=90, stamp="3 March 2026", other="The canteen closes at 3."):
    return page("Data policy", f"Customer logs are retained for {days} days.", other, f"Last updated {stamp}")


def compare(call):
    """Finds a change if a new statement gives a number of days."""
    gone = re.findall(r"(?m)^(g\d+): .*days", call.text)
    new = re.findall(r"(?m)^(n\d+): .*?(\d+) days", call.text)
    return {"changes": [{"before": gone, "after": [id], "summary": f"It is now {days} days."} for id, days in new]}


@pytest.fixture
def run(prefect_server, cli, web):
    web.pages = {"/policy": policy()}
    assert cli("track", "add", QUESTION, "--every", "week", "--quick").code == 0

    def check(*flags):
        (entry,) = cli("track", "run", "--json", *flags).json()["questions"]
        return entry

    return check


def test_with_no_model_a_change_gives_a_new_version_that_opens_with_it(run, root, cli, web):
    first = run()
    assert (first["status"], first["changed"], first["cost_usd"]) == ("first", False, 0)
    assert cli("track", "run", "--json").json()["questions"] == []

    web.pages = {"/policy": policy(stamp="4 March 2026")}
    checked = run("--all")
    assert (checked["changed"], checked["report"]) == (False, first["report"])

    web.pages = {"/policy": Response(status=503)}
    down = cli("track", "run", "--all")
    assert (down.code, "Not checked" in down.out, "503" in down.out) == (3, True, True)
    assert re.search(r"(?m)^1: Not checked.*503", cli("track", "list").out)

    web.pages = {"/policy": policy(30)}
    changed = run()  # it has stayed due
    assert (changed["changed"], changed["previous"]) == (True, first["report"])
    opening = (root / changed["report"]).read_text().partition("## The answer now")[0]
    assert re.search(r"(?s)## What changed.*Before.*90 days.*Now.*30 days", opening)
    assert "90 days" in (root / first["report"]).read_text()
    assert cli("track", "list", "--json").json()["questions"][0]["report"] == changed["report"]


def test_a_model_is_paid_only_for_a_changed_source_and_a_finding_only_once(run, root, web, model, monkeypatch):
    add_step("compare", "changes", compare)
    assert run()["cost_usd"] > 0
    calls = len(model.calls)

    web.pages = {"/policy": policy(stamp="4 March 2026")}
    checked = run("--all")
    assert (checked["changed"], checked["cost_usd"]) == (False, 0)
    web.pages = {"/policy": policy(other="The canteen closes at 4.")}
    assert run("--all")["changed"] is False
    assert model.steps()[calls:] == ["compare"]

    web.pages = {"/policy": policy(30)}
    model.override = lambda call: None if call.step == "compare" else error(429, "Slow down", {"retry-after": "3600"})
    assert run("--all")["status"] == "deferred"
    model.override = lambda call: None
    changed = run()
    assert model.steps().count("compare") == 2
    assert changed["changed"] is True
    assert "**It is now 30 days.**" in (root / changed["report"]).read_text()


def test_a_question_with_no_answer_yet_is_reported_once_it_has_one(run, web):
    web.pages = {"/policy": page("Logs", "Our logs are made of pine, and sold by the lorry.")}
    checked = run()
    assert (checked["status"], checked["report"]) == ("first", None)
    web.pages = {"/policy": policy()}
    answered = run("--all")
    assert (answered["changed"], bool(answered["report"])) == (True, True)


def test_questions_are_listed_and_removed(root, cli):
    (root / "docs").mkdir()
    (root / "docs" / "a.md").write_text("Logs.")
    assert cli("track", "add", QUESTION, "--every", "day", "--source", "docs").code == 0
    assert cli("track", "add", "How are sessions stored?", "--every", "month", "--code").code == 0
    assert '  sources: ["docs"]\n' in (root / FILE).read_text()
    listed = cli("track", "list").out
    assert re.search(r"retained\? +docs +day", listed)
    assert re.search(r"2 +How are sessions stored\? +code +month +now +never", listed)
    assert cli("track", "run", "--dry-run", "--json").json()["max_cost_usd"] == 0
    assert "2 standing questions match" in cli("track", "remove", "how").err
    assert cli("track", "remove", "sessions").code == cli("track", "remove", "1").code == 0
    assert cli("track", "list", "--json").json() == {"questions": []}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["Why?", "--every", "hour"], "'day', 'week', 'month'"),
        (["Why?"], "--every"),
        (["", "--every", "day"], "is empty"),
        (["Why?", "--every", "day", "--source", "nowhere"], "source nowhere does not exist"),
        (["Why?", "--every", "day", "--source", "https://me:hunter2@a.test/"], "holds a login"),
        (["Why?", "--every", "day", "--code", "--deep"], "do not go with --code"),
        (["Why?", "--every", "day", "--papers"], "No papers are held"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(root, cli, arguments, words):
    ran = cli("track", "add", *arguments)
    assert (ran.code, (root / FILE).exists()) == (2, False)
    assert words in ran.err
