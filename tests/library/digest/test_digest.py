import asyncio
import re
import uuid
from decimal import Decimal

import pytest

from nightdesk.ledger.investigations import DAY, Investigations
from nightdesk.ledger.ledger import Ledger, Payer
from nightdesk.library.digest.night import gather_digest
from nightdesk.library.digest.page import headline, render_digest
from nightdesk.storage.database import investigations
from nightdesk.track.state import AnswerChange, ChangeQuote, Check
from tests.library.digest.nights import ended, register
from tests.queuefile.files import queue_text, save, waiting
from tests.room.samples import ANSWER, publish_orders
from tests.support.loopback import Loopback, Response

GO_ON = "Retry it, or ask the same again: answered calls are not paid for twice."


def test_the_digest_says_what_finished_failed_and_waits_and_what_it_cost(model, cli, project):
    ended(project, "Last week's", "complete", report="reports/old.md")
    with Ledger(project).database.writing() as connection:
        connection.execute(investigations.update().values(updated_at=investigations.c.updated_at - 3 * DAY))
    ended(project, "Is <b>WAL</b> [safe]?", "complete", "0.04", report="reports/is wal.md")
    Investigations(project).begin("an earlier try", "web", "Broken")
    ended(project, "Broken", "failed", "0.31", message="It broke.")
    ended(project, "Dear", "deferred", "0.10", message="No money.")
    Investigations(project).begin("killed", "code", "Killed")
    save(project.root, queue_text(waiting("Dear"), waiting("code: Later"), budget="$2"))
    register(
        project,
        {"title": "Unread", "status": "pending", "priority": "HIGH"},
        {"title": "Lost", "status": "failed", "error": "Not found.", "updatedAt": project.now().isoformat()},
        {"title": "Lost long ago", "status": "failed", "updatedAt": "2020-01-01T00:00:00Z"},
    )
    summary, sections = cli("digest").out.split("\n## ", 1)
    assert "1 finished, 2 failed, 4 waiting" in summary
    assert sections.splitlines() == [
        "Finished",
        "",
        r"- [Is &lt;b>WAL&lt;/b> \[safe\]?](reports/is%20wal.md) (web, $0.04)",
        "",
        "## Failed",
        "",
        "- Broken (web, $0.31): It broke.",
        "- Lost (paper): Not found.",
        "",
        "## Waiting",
        "",
        f"- Killed (code, interrupted, $0.00): Its process died. {GO_ON}",
        "- Dear (web, deferred, $0.10): No money.",
        "- Later (code, queued)",
        "- Unread (paper, pending, HIGH)",
        "",
        "## Spend",
        "",
        "Spent today: $0.45 of the daily budget of $2.00.",
    ]
    assert len(cli("digest", "--hours", "100", "--json").json()["finished"]) == 2


def test_what_would_keep_the_queue_from_running_is_said_and_does_not_stop_the_digest(cli, root):
    save(root, queue_text(waiting("a"), "- oops", budget="0,50"))
    skipped, budget, key = cli("digest", "--json").json()["problems"]
    assert ("no checkbox" in skipped, "decimal comma" in budget, "ANTHROPIC_API_KEY" in key) == (True, True, True)


def test_a_long_reading_list_is_cut_short(cli, project):
    register(project, *({"title": f"Paper {n}", "status": "pending"} for n in range(1025)))
    assert "- Paper 19 (paper, pending, MEDIUM)\n- and 1,005 more, which" in cli("digest").out


def test_every_report_of_a_long_night_is_linked_newest_first_and_the_first_have_their_answers(cli, project):
    for number in range(35):
        publish_orders(project.root, f"{number}.md", f"Question {number}?")
        if number % 2:  # the others came from a colleague, so this ledger has not seen them
            ended(project, f"Question {number}?", "complete", job="code", report=f"reports/{number}.md")
    lines = [line for line in cli("digest").out.splitlines() if line.startswith("- [")]
    assert [line.partition("]")[0] for line in lines] == [f"- [Question {number}?" for number in range(34, -1, -1)]
    assert [line.endswith(ANSWER) for line in lines] == [True] * 20 + [False] * 15


def test_a_cancelled_run_has_its_cost_and_its_next_step(cli, project):
    records, ledger = Investigations(project), Ledger(project)
    record = records.begin("key", "web", "Stopped by hand")
    with records.take_lease("key") as lease:
        ledger.settle(ledger.reserve(Decimal("0.2"), "plan", Payer(record, lease, Decimal(1))), Decimal("0.07"))
    records.end(record, "interrupted")
    assert f"- Stopped by hand (web, cancelled, $0.07): {GO_ON}" in cli("digest").out


def test_a_queued_paper_is_listed_once(cli, project):
    save(project.root, queue_text(waiting("paper: arxiv.org/abs/2401.00001"), waiting("paper: owls at night")))
    register(project, {"title": "Bats", "arxivId": "2401.00001"}, {"title": "Owls at Night"}, {"title": "Moths"})
    assert len(cli("digest", "--json").json()["waiting"]) == 3


def test_the_cap_over_all_projects_is_named_when_it_is_the_one_that_binds(cli, project, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_DAILY_BUDGET", "0.05")
    ended(project, "Why?", "deferred", "0.05")
    assert "The cap that binds is the daily budget over all projects: $0.05 of $0.05 is spent." in cli("digest").out


def test_changed_answers_lead_and_a_source_that_was_not_reached_is_never_no_change(project):
    def check(question, status, **more):
        return Check(question=question, status=status, at=project.now(), **more)

    change = AnswerChange(
        before=ChangeQuote(text="30 days", source="a.md"), after=ChangeQuote(text="90 days", source="a.md")
    )
    checks = [
        check("How long?", "changed", report="reports/long.md", changes=[change]),
        check("How much?", "unchanged", report="reports/much.md"),
        check("How many?", "unchecked", message="example.org did not answer."),
    ]
    ended(project, "How long?", "complete", report="reports/long.md")
    digest = asyncio.run(gather_digest(project, checks=checks))
    assert headline(digest) == "1 answer changed, 0 finished, 0 failed, 0 waiting, 1 standing question not checked"
    _, changed, others, _ = render_digest(digest).split("\n## ")
    assert changed.splitlines()[-2:] == ["  - Before: “30 days”", "  - Now: “90 days”"]
    unchanged, unchecked = others.splitlines()[2:]
    assert "No change" in unchanged
    assert "example.org did not answer" in unchecked
    assert "No change" not in unchecked


@pytest.mark.slow
def test_a_report_whose_source_has_changed_is_listed_as_stale(cli, root, prefect_server):
    (root / "retry.py").write_text('def retry_delay(attempt):\n    """The delay doubles."""\n    return 2**attempt\n')
    report = cli("code", "How does the retry delay work?", "--json").json()["report"]
    assert cli("digest", "--json").json()["stale"] == []
    (root / "retry.py").write_text("WAIT = 1\n")
    assert f"## Stale\n\n- [How does the retry delay work?]({report})" in cli("digest").out


@pytest.fixture
def webhook(prefect_server):
    """A server, and the name of a block that posts to it. It answers with each of `statuses` in turn."""
    from prefect.blocks.notifications import CustomWebhookNotificationBlock

    with Loopback(lambda _: Response("", server.statuses.pop(0))) as server:
        server.name, server.statuses = uuid.uuid4().hex, [200]
        body = {"title": "{{subject}}", "text": "{{body}}"}
        block = CustomWebhookNotificationBlock(name="hook", url=f"{server.url}/secret-token", json_data=body)
        asyncio.run(block.asave(server.name))
        yield server


def test_the_digest_is_sent_through_the_named_block_and_kept_as_an_artifact(cli, project, webhook, prefect_server):
    (project.root / "nightdesk.yaml").write_text(f"name: {webhook.name}\nnotify: custom-webhook/{webhook.name}")
    for name in ("code.md", "web.md"):
        report = publish_orders(project.root, name, "Why?")
        report.write_text(f"{report.read_text()}\nThis is {name}\n")
    assert (cli("digest", "--no-notify").code, webhook.requests) == (0, [])
    webhook.statuses = [503, 200]
    assert "[Why?](reports/web.md)" in cli("digest").out
    sent = webhook.requests[1].json()
    assert sent["title"] == f"{webhook.name}: 2 finished, 0 failed, 0 waiting"
    assert ANSWER in sent["text"]
    assert "reports/" not in sent["text"]
    linked = re.findall(rf"\[Why\?\]\({prefect_server.ui_url}/v2/artifacts/artifact/([\w-]+)\)", sent["text"])
    with prefect_server.client() as http:
        [digest] = http.post("/artifacts/filter", json={"artifacts": {"key": {"like_": webhook.name}}}).json()
        newer, older = (http.get(f"/artifacts/{each}").json()["data"] for each in linked)
    assert digest["data"] == sent["text"]
    assert "This is web.md" in newer
    assert "This is code.md" in older


@pytest.mark.slow
def test_a_digest_that_cannot_be_sent_is_still_printed_and_the_address_stays_secret(cli, webhook):
    webhook.statuses = [404]
    refused, misnamed = cli("digest", "--notify", webhook.name), cli("digest", "--notify", "slack-webhook/nobody")
    assert (refused.code, misnamed.code) == (1, 2)
    assert "0 finished" in refused.out
    assert "could not send (HTTP 404)" in refused.err
    assert "secret-token" not in refused.err
    assert f"custom-webhook/{webhook.name}" in misnamed.err
