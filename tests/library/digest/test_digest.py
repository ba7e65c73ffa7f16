import asyncio
import json
import uuid
from decimal import Decimal

import pytest

from nightdesk.engine.request import Result
from nightdesk.ledger.investigations import DAY, Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.storage.database import investigations
from tests.queuefile.files import queue_text, save, waiting
from tests.support.loopback import Loopback, Response


def ended(project, question, status, cost="0", job="web", **fields):
    records, ledger = Investigations(project), Ledger(project)
    record = records.begin(question, job, question)
    with ledger.database.writing() as connection:
        ledger.book(connection, Decimal(cost), question)
    records.end(record, status, Result(status=status, cost_usd=Decimal(cost), **fields).model_dump(mode="json"))


def register(project, *records):
    path = project.root / project.config.registry_path
    path.parent.mkdir(parents=True)
    path.write_text("".join(json.dumps({"id": f"paper-{n}"} | record) + "\n" for n, record in enumerate(records)))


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
    assert "Spent today: $0.45 of the daily budget of $2.00." in summary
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
        "- Dear (web, deferred, $0.10): No money.",
        "- Killed (code, interrupted)",
        "- Later (code, queued)",
        "- Unread (paper, pending, HIGH)",
    ]
    assert len(cli("digest", "--hours", "100", "--json").json()["finished"]) == 2


def test_what_would_keep_the_queue_from_running_is_said_and_does_not_stop_the_digest(cli, root):
    save(root, queue_text(waiting("a"), "- oops", budget="0,50"))
    skipped, budget, key = cli("digest", "--json").json()["problems"]
    assert ("no checkbox" in skipped, "decimal comma" in budget, "ANTHROPIC_API_KEY" in key) == (True, True, True)


def test_a_long_reading_list_is_cut_short(cli, project):
    register(project, *({"title": f"Paper {n}", "status": "pending"} for n in range(1025)))
    assert cli("digest").out.endswith("- Paper 19 (paper, pending, MEDIUM)\n- and 1,005 more\n")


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
    ended(project, "Why?", "complete", "0.04", report="reports/why.md")
    assert (cli("digest", "--no-notify").code, webhook.requests) == (0, [])
    webhook.statuses = [503, 200]
    assert "[Why?](reports/why.md)" in cli("digest").out
    sent = webhook.requests[1].json()
    assert sent["title"] == f"{webhook.name}: 1 finished, 0 failed, 0 waiting"
    assert f"[Why?]({prefect_server.ui_url}/artifacts/key/report-why-" in sent["text"]
    with prefect_server.client() as http:
        [artifact] = http.post("/artifacts/filter", json={"artifacts": {"key": {"like_": webhook.name}}}).json()
    assert artifact["data"] == sent["text"]


@pytest.mark.slow
def test_a_digest_that_cannot_be_sent_is_still_printed_and_the_address_stays_secret(cli, webhook):
    webhook.statuses = [404]
    refused, misnamed = cli("digest", "--notify", webhook.name), cli("digest", "--notify", "slack-webhook/nobody")
    assert (refused.code, misnamed.code) == (1, 2)
    assert "0 finished" in refused.out
    assert "could not send (HTTP 404)" in refused.err
    assert "secret-token" not in refused.err
    assert f"custom-webhook/{webhook.name}" in misnamed.err
