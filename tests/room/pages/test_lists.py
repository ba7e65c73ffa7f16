"""Today, the library, the papers, the queue and the standing questions."""

import re
from datetime import datetime, timedelta

import pytest

from tests.library.digest.nights import ended, register
from tests.room.samples import ANSWER, amend, parsed, publish_orders, words


def titles(response):
    return [words(each) for each in parsed(response.text).xpath("//ul[contains(@class, 'entries')]//h3")]


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("/", "Ask a first question"),
        ("/library", "Ask a first question"),
        ("/papers", "No papers yet"),
        ("/queue", "Nothing is waiting"),
        ("/tracked", "Track a new question"),
        ("/nowhere", "There is no page"),
    ],
)
def test_an_empty_page_says_what_to_do(room, root, path, advice):
    assert advice in room.get(path).text
    assert list(root.iterdir()) == []


def test_today_has_each_answer_one_click_from_its_report_and_each_failure_with_its_next_step(room, project, address):
    ended(project, "How is an order placed?", "complete", "0.40", job="code", report="reports/orders.md")
    ended(project, "Why?", "failed", "0.10", message="It broke.")
    page = parsed(room.get("/").text)
    assert page.xpath("//h3/a/@href") == [address]
    assert ANSWER in words(page)
    failed = page.get_element_by_id("failed")
    assert "It broke." in words(failed)
    assert failed.xpath(".//a/@href") == ["/ask?job=web&question=Why%3F"]
    assert "$0.50 of $5.00" in words(page)
    assert len(page.xpath("//svg[@class='chart']/rect")) == 1


def test_today_measures_spend_against_the_cap_that_binds(room, project, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_DAILY_BUDGET", "0.05")
    ended(project, "Why?", "failed", "0.05")
    assert "$0.05 of $0.05 The cap is the daily budget over all projects." in words(parsed(room.get("/").text))


def test_a_damaged_ledger_and_queue_spoil_only_their_parts_of_today(room, project, report, home):
    home.mkdir(exist_ok=True)
    (home / "ledger.db").write_text("not a database, but long enough to be taken for one" * 9)
    project.queue_path.write_text("budget: 0,50\n")
    page = words(parsed(room.get("/").text))
    assert ANSWER in page
    assert "ledger" in page
    assert "decimal comma" in page


def test_broken_settings_are_named(room, root):
    (root / "nightdesk.yaml").write_text("budjet: 1\n")
    assert "nightdesk.yaml" in room.get("/").text


def test_the_library_filters_and_searches(room, root, report):
    other = publish_orders(root, "old.md", "Why is the sky blue?")
    amend(other, job="web", status="partial", created_at=datetime.now().astimezone() - timedelta(days=9))
    assert titles(room.get("/library")) == ["How is an order placed?", "Why is the sky blue?"]
    for query in ("job=web", "status=partial", "q=SKY+blue"):
        assert titles(room.get(f"/library?{query}")) == ["Why is the sky blue?"]
    assert titles(room.get("/library?within=week")) == ["How is an order placed?"]
    assert titles(room.get("/library?q=tries")) == []
    assert len(titles(room.get("/library?q=tries&inside=1&job=web"))) == 1


def test_the_library_follows_the_files(room, root, report):
    assert len(titles(room.get("/library"))) == 1
    second = publish_orders(root, "second.md", "Second?")
    assert titles(room.get("/library"))[0] == "Second?"
    amend(second, question="Reworded?")
    assert titles(room.get("/library"))[0] == "Reworded?"
    second.unlink()
    assert len(titles(room.get("/library"))) == 1


def test_papers_show_their_status_a_page_at_a_time(room, project, address):
    done = {"title": "Owls", "status": "complete", "summaryPath": "reports/orders.md", "urls": ["javascript:x"]}
    lost = {"title": "Lost", "status": "failed", "error": "Not found."}
    register(project, *({"title": f"Paper {n}"} for n in range(60)), lost, done)
    first = room.get("/papers")
    assert titles(first)[:3] == ["Owls", "Lost", "Paper 59"]
    assert address in first.text
    assert "Not found." in first.text
    assert "javascript" not in first.text
    assert titles(room.get("/papers?page=2"))[-1] == "Paper 0"
    assert titles(room.get("/papers?page=-x&status=failed")) == ["Lost"]


def test_failed_questions_go_back_into_the_queue(room, project):
    project.queue_path.parent.mkdir()
    project.queue_path.write_text('budget: $1\n\n## Queued\n\n## Failed\n- [!] --quick "Why?" → It broke.\n')
    assert "It broke." in room.get("/queue").text
    assert "1 waiting" in room.post("/queue/retry").text


def test_a_standing_question_is_added_and_removed(room):
    added = room.post("/tracked", data={"question": "--Is it fixed?", "job": "code", "every": "day"})
    assert titles(added) == ["--Is it fixed?"]
    assert "Not checked yet." in added.text
    [tracked] = re.findall(r'name="id" value="([^"]+)"', added.text)
    assert titles(room.post("/tracked/remove", data={"id": tracked})) == []
