import json
import threading
from decimal import Decimal

import pytest

from nightdesk.engine.request import Result
from nightdesk.errors import InputError
from nightdesk.ledger.ledger import Ledger
from nightdesk.papers.batch import PaperBatch, PaperCap
from nightdesk.papers.registry.file import Record
from nightdesk.papers.registry.local_files import allow_file, readable_file
from nightdesk.papers.summary.files import free_path
from nightdesk.papers.summary.job import is_unedited
from nightdesk.papers.workflow import PaperWorkflow
from nightdesk.settings.project import load_project
from nightdesk.tasks.artifacts import artifact_key
from tests.papers.samples import Library, full_text, made_up, publish
from tests.support.forks import nightdesk
from tests.support.loopback import Loopback, Response
from tests.support.model import Say
from tests.support.processes import wait_for

NOTEBOOK = "Notebook: Short Notes for Agents"
FREE = ("--writer", "extractive")
SUMMARY = "docs/research/paper-summaries/notebook-summary.md"


@pytest.fixture
def papers(cli, scholar, prefect_server):
    publish(scholar, NOTEBOOK, "2301.00001")
    return lambda *arguments, **more: cli("papers", *arguments, **more)


def series(scholar, files, number, priority="HIGH"):
    made = [publish(scholar, f"Study{n}: Notes of Kind {n}", f"2302.{n:05}") for n in range(1, number + 1)]
    files.ask_for(*((paper.title, paper.url, priority) for paper in made))


def test_one_paper_from_search_to_commit_and_never_twice(papers, files, scholar):
    files.start_git()
    ran = papers("search", "Notebook", "--priority", "high", "--commit", "--json")
    assert (ran.code, ran.json()["report"]) == (0, SUMMARY)
    [record], [task] = files.records(), files.tasks()
    expected = {
        "status": "complete",
        "priority": "HIGH",
        "arxivId": "2301.00001",
        "writer": "extractive",
        "coverage": "html",
    }
    assert record.items() >= (expected | {"title": NOTEBOOK, "summaryPath": SUMMARY}).items()
    assert (task["status"], task["closeReason"]) == ("closed", f"Summary created at {SUMMARY}")
    assert task["commits"] == files.git("rev-parse", "HEAD").split()
    assert len(files.git("ls-files").split()) == 3
    trace = json.loads((files.summaries / "notebook-summary.trace.json").read_text())
    assert trace["extra"].items() >= {"title": NOTEBOOK, "priority": "HIGH", "sourceDoc": "manual"}.items()
    asked, before = len(scholar.requests), files.registry.read_bytes()
    assert papers("url", "https://arxiv.org/pdf/2301.00001v2.pdf").out.strip() == SUMMARY
    assert (len(scholar.requests), files.registry.read_bytes()) == (asked, before)


def test_a_doubtful_hit_fails_with_candidates_and_on_a_terminal_asks(papers, files, monkeypatch):
    ran = papers("search", "Notebook: No Notes for Agents")
    assert (ran.code, f"1. {NOTEBOOK}" in ran.err, files.records()) == (1, True, [])
    monkeypatch.setattr("nightdesk.cli.papers_run.can_ask", lambda: True)
    assert papers("search", "Notebook: No Notes for Agents", stdin="1\n").code == 0
    assert files.summary_names() == ["notebook-summary.md"]


@pytest.mark.parametrize("reply", [Response("", 429, {"Retry-After": "3600"}), Response("<html>Down</html>")])
def test_a_paper_that_could_not_be_looked_up_stays_pending(papers, files, scholar, reply):
    scholar.interfere = lambda request: reply
    assert papers("url", "2301.00001").code == 3
    assert files.statuses() == ["pending"]


def test_a_batch_goes_by_priority_and_one_odd_paper_does_not_stop_the_others(papers, files, scholar):
    publish(scholar, "An Old Result", "math/0207249")
    scholar.add(made_up("Gone: A Retracted Claim", "2301.00002", comment="This paper has been withdrawn"))
    scholar.add(made_up("Torn: A Corrupt File", "2301.00003"), pdf=b"%PDF-1.7 and then nothing")
    files.ask_for(
        ("Later", "arxiv.org/abs/2301.00001", "MEDIUM"),
        ("", "math/0207249", "HIGH"),
        ("Gone", "(need to find)", "HIGH"),
        ("Torn", "arxiv.org/abs/2301.00003", "HIGH"),
        ("Nobody Wrote This", "-", "HIGH"),
        ("Never", "arxiv.org/abs/2301.00009", "LOW"),
    )
    ran = papers("auto", *FREE, "--max-papers", 4)
    assert (ran.code, "Processed 3 of 5 pending papers, 2 only in part, 1 failed" in ran.out) == (1, True)
    assert files.statuses() == ["pending", "complete", "complete", "complete", "failed", "pending"]
    assert [task["status"] for task in files.tasks()] == ["open", "closed", "closed", "closed", "open", "open"]
    assert files.records()[1]["title"] == "An Old Result"
    assert "withdrawn" in (files.summaries / "gone-summary.md").read_text()
    assert "abstract only" in (files.summaries / "torn-summary.md").read_text()
    assert papers("from-reflection", "docs/research/analysis/wanted.md", "--json").json()["new"] == 0


@pytest.mark.slow
def test_a_batch_does_not_summarise_another_paper_that_a_wrong_link_leads_to(papers, files):
    files.ask_for(("Protein Folding in Cold Water", "2301.00001", "HIGH"))
    assert papers("auto", *FREE).code == 1
    [record] = files.records()
    assert (record["status"], NOTEBOOK in record["error"], files.summary_names()) == ("failed", True, [])
    assert papers("url", record["id"]).code == 0


def test_throttling_in_mid_batch_leaves_that_paper_pending_and_redoes_no_other(papers, files, scholar):
    series(scholar, files, 3)
    scholar.interfere = lambda request: Response("", 429) if "/2302.00002" in request.path else None
    assert papers("auto", *FREE).code == 0
    assert files.statuses() == ["complete", "pending", "complete"]
    assert len(scholar.asked("/api")) == 1
    scholar.interfere, scholar.requests = lambda request: None, []
    assert papers("auto", *FREE).code == 0
    assert files.statuses() == 3 * ["complete"]
    assert [request.path for request in scholar.requests] == ["/html/2302.00002v1"]


@pytest.mark.slow
def test_two_records_of_one_paper_share_one_summary(papers, files):
    files.ask_for((NOTEBOOK, "-", "HIGH"), ("", "2301.00001", "HIGH"))
    assert papers("auto", *FREE).code == 0
    assert [record["summaryPath"] for record in files.records()] == [SUMMARY, SUMMARY]
    assert files.summary_names() == ["notebook-summary.md"]


@pytest.mark.slow
def test_a_crash_after_the_summary_heals_without_paying_again(papers, files, model):
    assert papers("url", "2301.00001").code == 0
    calls = len(model.calls)
    files.rewrite(files.registry, status="processing", summaryPath=None, writer=None, attempts=1)
    for _ in range(2):  # then as if it had died between the registry and the task
        files.rewrite(files.task_file, status="open")
        assert papers("auto").code == 0
        assert files.records()[0].items() >= {"status": "complete", "summaryPath": SUMMARY, "writer": "claude"}.items()
        assert files.tasks()[0]["status"] == "closed"
    assert (len(model.calls), files.summary_names()) == (calls, ["notebook-summary.md"])


@pytest.mark.slow
def test_a_summary_that_is_not_ours_or_was_edited_is_never_overwritten(papers, files, model):
    mine = files.write(SUMMARY, "My own notes")
    ours = files.root / papers("url", "2301.00001", *FREE).out.strip()
    assert ours.name == "notebook-2023-summary.md"
    edited = files.write(ours, ours.read_text() + "\nMy remark\n").read_bytes()
    assert papers("auto", "--upgrade", "--json").json()["processed"] == 0
    assert papers("url", "2301.00001", "--fresh", *FREE).out.strip().endswith("notebook-2-summary.md")
    assert (mine.read_text(), ours.read_bytes(), model.calls) == ("My own notes", edited, [])


@pytest.mark.slow
def test_upgrade_pays_only_where_it_can_do_better(papers, files, scholar, model):
    thin = scholar.add(made_up("Thin: No Full Text Yet", "2301.00002"))
    papers("url", "2301.00001", *FREE)
    papers("url", "2301.00002")
    assert papers("auto", "--upgrade", "--json").json()["processed"] == 1
    scholar.add(thin, html=full_text(thin))
    assert papers("auto", "--upgrade", "--json").json()["processed"] == 1
    assert {(record["writer"], record["coverage"]) for record in files.records()} == {("claude", "html")}
    assert files.summary_names() == ["notebook-summary.md", "thin-summary.md"]


@pytest.mark.slow
def test_a_paper_that_always_fails_is_parked(papers, files, model):
    model.override = lambda call: Say([], "refusal")
    files.ask_for((NOTEBOOK, "2301.00001", "HIGH"))
    assert [papers("auto", "--retry-failed").code for _ in range(3)] == [1, 1, 1]
    calls, ran = len(model.calls), papers("auto", "--retry-failed")
    assert (ran.code, "failed 3 times" in ran.err, len(model.calls)) == (0, True, calls)
    model.override = lambda call: None
    assert papers("url", files.records()[0]["id"]).code == 0


def test_a_paper_whose_run_always_dies_is_parked(papers, files, scholar):
    papers("from-reflection", files.ask_for((NOTEBOOK, "2301.00001", "HIGH")))
    files.rewrite(files.registry, status="processing", attempts=3)
    assert papers("auto", *FREE).code == 1
    assert (files.statuses(), files.records()[0]["error"][:6], scholar.requests) == (["failed"], "Parked", [])


@pytest.mark.slow
def test_after_a_kill_no_answered_request_is_sent_again(papers, fork, files, project, model):
    files.ask_for(("Notebook", "-", "HIGH"))
    killed = threading.Event()
    model.override = lambda call: killed.wait() and Response("", 500) if call.step == "write" else None
    run = fork(nightdesk, files.root, "papers", "auto")
    wait_for(lambda: "write" in model.steps() or not run.is_running())
    run.kill()
    model.override = lambda call: None
    killed.set()
    gathered = model.steps().count("gather")
    assert files.statuses() == ["processing"]
    assert papers("auto").code == 0
    assert (files.statuses(), model.steps().count("gather"), model.repeats()) == (["complete"], gathered, 0)
    assert Ledger(project).spend().spent >= model.bill


@pytest.mark.slow
def test_two_batches_at_once_do_each_paper_once(papers, fork, files, scholar):
    series(scholar, files, 6)
    runs = [fork(nightdesk, files.root, "papers", "auto", *FREE, "--max-papers", "6") for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert (files.statuses(), len(files.tasks()), len(scholar.asked("/html"))) == (6 * ["complete"], 6, 6)


@pytest.mark.slow
def test_out_of_budget_the_batch_stops_and_its_papers_wait(papers, files, scholar, model):
    series(scholar, files, 4)
    files.write("nightdesk.yaml", "budget: 0")
    ran = papers("auto", "--json")
    assert (ran.code, ran.json()["deferred"], model.calls) == (3, 2, [])
    assert files.statuses() == 4 * ["pending"]
    assert not any("attempts" in record for record in files.records())


@pytest.mark.slow
def test_a_runs_budget_is_the_ceiling_of_the_whole_batch(papers, files, scholar, model):
    series(scholar, files, 3)
    ran = papers("auto", "--budget", "0.20")
    assert (ran.code, "Raise --budget" in ran.out) == (0, True)
    assert files.statuses() == ["complete", "pending", "pending"]
    assert 0 < model.bill <= Decimal("0.20")


def test_with_no_key_or_in_a_dry_run_a_batch_uses_nothing_up(cli, files, scholar, monkeypatch):
    series(scholar, files, 7)
    ran = cli("papers", "auto")
    assert (ran.code, "--writer extractive" in ran.err) == (1, True)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-never-used")
    foreseen = cli("papers", "auto", "--dry-run", "--json").json()
    assert (len(foreseen["papers"]), foreseen["max_cost_usd"]) == (5, 1.5)
    assert cli("papers", "auto", "--dry-run", "--budget", "0.70", "--json").json()["max_cost_usd"] == 0.7
    assert "sure to cover 1 of them, at up to $0.10 each" in cli("papers", "auto", "--dry-run", "--budget", "0.1").out
    assert (files.records(), scholar.requests) == ([], [])


def test_a_local_file_and_a_page_need_no_index(papers, files, scholar, monkeypatch):
    files.write("in/a.html", full_text(made_up("Local: Notes on a Disk")))
    assert papers("url", "in/a.html").out.strip().endswith("local-summary.md")
    assert (files.records()[0]["file"], scholar.requests) == ("in/a.html", [])
    monkeypatch.setenv("NIGHTDESK_ALLOW_HOSTS", "127.0.0.1")
    with Loopback(lambda request: Response(full_text(made_up("Hosted: Ink on a Site")))) as site:
        assert papers("url", f"{site.url}/hosted").out.strip().endswith("hosted-summary.md")


@pytest.mark.parametrize("written", ["missing.pdf", "Some Title", ""])
def test_what_is_no_link_or_file_is_refused_at_once(cli, scholar, written):
    assert cli("papers", "url", written).code == 2


def test_a_summary_in_another_library_is_reused(papers, files, scholar, model, tmp_path):
    other = Library(tmp_path / "other")
    head = "# Notebook\n\n**Paper Summary**\n\n- **arXiv:** 2301.00001\n\n## Executive Summary\n"
    other.write("docs/research/paper-summaries/n.md", f"{head}\nSee [the code](../../../a.py#L1).\n")
    before = other.snapshot()
    files.write("nightdesk.yaml", "libraries: [../other]")
    text = (files.root / papers("url", "2301.00001").out.strip()).read_text()
    assert "Reused from [other]" in text
    assert "(../../../../other/a.py#L1)" in text
    assert (files.statuses(), model.calls, other.snapshot()) == (["complete"], [], before)


def test_a_reused_summary_can_be_verified_and_says_nothing_of_the_other_project(cli, papers, files, tmp_path):
    other = Library(tmp_path / "other")
    other.write("in/a.html", full_text(made_up(NOTEBOOK)))
    other.write("secret.py", 'def retrieve_similar_notes(agent, task):\n    """Short notes for an agent."""\n')
    original = other.root / cli("-C", other.root, "papers", "url", other.root / "in/a.html", *FREE).out.strip()
    assert "secret.py" in original.read_text()
    files.write("nightdesk.yaml", "libraries: [../other]")
    copy = files.root / papers("url", "2301.00001", *FREE).out.strip()
    assert "Not assessed" in copy.read_text()
    assert not any(b"secret.py" in path.read_bytes() for path in files.summaries.iterdir())
    counts = cli("verify", "--json").json()
    assert (counts["ok"] > 0, counts["unchecked"], counts["stale"], counts["edited"]) == (True, 0, 0, 0)
    assert is_unedited(copy)


def test_odd_titles_get_safe_and_distinct_names(project, files):
    titles = ["word " * 60, "word " * 61, "记忆机制" * 75, "记忆模型", "../../a/b: c", "???", "!!!"]
    for title in titles:
        files.write(free_path(project, made_up(title)), "")
    assert len(files.summary_names()) == len({artifact_key("report", title) for title in titles}) == len(titles)


def test_a_batch_skips_a_paper_that_is_running(project):
    workflow, record = PaperWorkflow(project, "extractive"), Record("a", "A", status="processing")
    with workflow.lease("a"):
        assert workflow.waiting([record], None, retry_failed=False, upgrade=False) == []
    assert workflow.waiting([record], None, retry_failed=False, upgrade=False) == [record]


def test_a_registry_alone_cannot_name_a_file_outside_the_project(project):
    record = Record("a", "A", file="../mine.pdf")
    assert readable_file(project, record) is None
    assert readable_file(project, Record("b", "B", file="in/a.pdf")) == "in/a.pdf"
    allow_file(project, "../mine.pdf")
    assert readable_file(project, record) == "../mine.pdf"


def test_a_batch_gives_up_when_everything_is_throttled():
    batch = PaperBatch([Record(str(n), "A") for n in range(50)], limit=2, cap=PaperCap())
    while record := batch.next():
        batch.add_result(record, Result(status="deferred", cause="service"))
    assert (len(batch.rows), batch.result("claude").exit_code) == (4, 3)


def test_a_paper_starts_only_if_its_cap_fits_beside_the_one_that_runs():
    batch = PaperBatch([Record(str(n), "A") for n in range(9)], 9, PaperCap(Decimal("0.30")), Decimal("0.70"))
    first, second = batch.next(), batch.next()
    batch.add_result(first, Result(status="complete", report="a.md", cost_usd="0.10", unknown_usd="0.05"))
    assert batch.next() is None
    batch.add_result(second, Result(status="complete", report="b.md", cost_usd="0.25"))
    batch.add_result(batch.next(), Result(status="complete", report="c.md", cost_usd="0.01"))
    assert batch.next() is None
    result = batch.result("claude")
    assert (result.exit_code, result.extra["processed"], "$0.29 is left" in result.message) == (0, 3, True)


def test_a_paid_search_counts_towards_a_runs_budget(project, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-never-used")
    monkeypatch.setenv("NIGHTDESK_PAPER_SOURCES", "web")
    project = load_project(project.root)
    each = PaperCap.of(project, "claude", Decimal("0.10"), in_batch=True)
    assert (each.search > 0, each.total) == (True, Decimal("0.10"))
    assert PaperCap.of(project, "claude", Decimal(2), in_batch=False).total == 2
    with pytest.raises(InputError, match="does not cover the search"):
        PaperCap.of(project, "extractive", each.search / 2, in_batch=False)
    batch = PaperBatch([Record("a", "A")], 5, PaperCap(search=each.search), each.search / 2)
    assert (batch.next(), batch.result("extractive").exit_code) == (None, 3)
