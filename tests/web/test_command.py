import json
import re
from itertools import count

import pytest

from nightdesk.text import digest
from tests.support.loopback import Response
from tests.support.model import assess, plan, subtask
from tests.support.web import PAGES, page
from tests.web.documents import QUESTION, many_pages, write


@pytest.fixture
def docs(root):
    write(root / "docs", {f"{path[1:]}.html": html for path, html in PAGES.items()})


def report_of(root, ran):
    assert ran.code == 0, ran.err
    return (root / ran.out.strip()).read_text(encoding="utf-8")


def headings(report):
    return "|".join(re.findall(r"(?m)^## (.*)", report))


def test_local_sources_need_no_key_and_no_search(prefect_server, root, cli, web, docs):
    ran = cli("web", QUESTION, "--source", "docs")
    report = report_of(root, ran)
    assert re.fullmatch(
        r"reports/how_do_sqlite_and_duckdb_differ_on_concurrent_writ_[\d-]{10}_\d{6}_000001.md\n", ran.out
    )
    assert "No model wrote this report" in report
    assert headings(report) == "Sources|Methodology"
    assert "(../docs/duckdb-concurrency.html" in report
    assert "0 removed" in report
    assert web.requests == []
    assert cli("verify", "--json").json()["stale"] == 0


def test_the_configs_sources_are_the_default_and_a_missing_side_makes_it_partial(prefect_server, root, cli, web, docs):
    (root / "nightdesk.yaml").write_text("sources: docs\\sqlite-locking.html\n")
    result = cli("web", "--quick", "--json", "-", stdin=QUESTION).json()
    assert (result["status"], result["cost_usd"], web.requests) == ("partial", 0, [])
    assert "DuckDB" in result["message"]
    assert "none of them mentions DuckDB" in (root / result["report"]).read_text()


def test_every_format_is_read_and_a_file_that_is_not_makes_it_partial(prefect_server, root, cli, web):
    rows = "data,kept for\ninvoices,10 years\ncustomer logs,90 days\n"
    write(
        root / "docs", {"kept.csv": rows, "old.md": "Customer logs are kept for 30 days.", "policy.docx": b"PK\x03\x04"}
    )
    ran = cli("web", "--quick", "--json", "How long are customer logs kept?", "--source", "docs")
    report = (root / ran.json()["report"]).read_text()
    assert ran.json()["status"] == "partial"
    assert all(words in report for words in ("sources disagree", "90 days", "30 days", "row 3", "docs/policy.docx"))
    assert "docs/policy.docx: it is corrupt" in ran.err
    assert cli("verify", "--json").json()["stale"] == 0


def test_an_overview_quotes_each_source_and_says_how_many_it_left_out(prefect_server, root, cli, web):
    write(root / "notes", {f"{path[1:]}.html": html for path, html in many_pages(13).items()})
    write(root / "notes", {"readme.txt": "- Made in the winter\n- Paid for by a grant\n"})
    result = cli("web", "--quick", "--json", "Summarise these", "--source", "notes").json()
    report = (root / result["report"]).read_text()
    assert (result["status"], web.requests) == ("partial", [])
    assert "Only 6 of 14 documents" in result["message"]
    assert cli("verify", "--json").json()["stale"] == 0
    assert all(words in report for words in ("Made in the winter", "notes/readme.txt", "page-0.html", "page-10.html"))


def test_a_model_is_shown_the_page_that_it_is_asked_to_summarise(prefect_server, root, cli, web, model):
    assert "/sqlite-locking" in report_of(root, cli("web", "--quick", f"Summarise {web.url}/sqlite-locking"))
    assert (web.fetched, web.queries) == (["/sqlite-locking"], [])


def test_sources_about_something_else_give_no_report(prefect_server, root, cli, web, docs):
    ran = cli("web", "What is the boiling point of tungsten?", "--source", "docs", "--json")
    assert (ran.code, ran.json()["status"]) == (1, "no_evidence")
    assert not (root / "reports").exists()


@pytest.mark.parametrize(
    ("mode", "pages", "searches", "steps"),
    [
        ("quick", 5, 1, {"gather", "write", "edit", "judge"}),
        ("standard", 20, 7, None),
        pytest.param("deep", 64, 13, None, marks=pytest.mark.slow),
    ],
)
def test_a_model_that_always_wants_more_stays_within_the_mode(
    prefect_server, root, cli, web, model, mode, pages, searches, steps
):
    web.pages, queries = many_pages(90), (f"write locks topic{number}" for number in count())

    def greedy(call):
        more = [subtask(f"Look into {next(queries)}", next(queries), next(queries)) for _ in range(9)]
        if call.step == "plan":
            return plan(call) | {"subtasks": more}
        return assess(call, more) if call.step == "assess" else None

    def different_results(query):
        paths = sorted(web.pages, key=lambda path: digest(query, path))
        web.queries.append(query)
        return Response({"results": [{"url": web.url + path} for path in paths]})

    model.override, web.search_reply = greedy, different_results
    report = report_of(root, cli("web", f"--{mode}", "What do write locks involve?"))
    listed = re.findall("“(.*?)”", re.search(r"\*\*Searched:.*", report)[0])
    assert listed
    assert set(listed) <= set(web.queries)
    assert pages * 0.8 <= len(web.fetched) <= pages
    assert searches * 0.8 <= len(web.queries) <= searches
    assert set(model.steps()) == (steps or {"plan", "gather", "assess", "write", "edit", "judge"})


def test_output_replaces_only_a_report_that_nobody_has_edited(prefect_server, root, cli, web):
    for question in ("How long does sourdough bread rise?", QUESTION):
        assert question in report_of(root, cli("web", "--quick", question, "-o", "out/answer.md"))
    assert [path.name for path in (root / "out").glob("*.md")] == ["answer.md"]
    (root / "mine.md").write_text("my notes")
    (root / "out/answer.md").write_text((root / "out/answer.md").read_text() + "my notes")
    for name in ("mine.md", "out/answer.md"):
        ran = cli("web", QUESTION, "-o", name)
        assert (ran.code, "--force" in ran.err) == (2, True)
        assert (root / name).read_text().endswith("my notes")
    assert "my notes" not in report_of(root, cli("web", "--quick", QUESTION, "-o", "out/answer.md", "--force"))
    assert any("my notes" in path.read_text() for path in (root / ".nightdesk/replaced").iterdir())


def test_an_awkward_question_and_a_hostile_page_stay_text(prefect_server, root, cli, web):
    markup = "<script>x()</script> ![a](http://a.test/a.png)"
    web.pages = {"/p": page("<img src=x>", f"数据库的并发写入{'总是' * 40}需要文件锁 {markup} 这是一般规则。")}
    question = '"并发写入" $(x) → <!-- 🎉'
    ran = cli("web", "--quick", question)
    report = report_of(root, ran)
    assert "script>x()" in report
    assert not re.search(r"<script|<img|<!--|!\[", report)
    assert json.loads((root / ran.out.strip()).with_suffix(".evidence.json").read_text())["question"] == question


def test_a_recheck_tells_a_page_that_is_gone_from_one_that_is_down(prefect_server, root, cli, web):
    web.pages = many_pages(3)
    report_of(root, cli("web", "--quick", "What do write locks involve?"))
    web.pages |= {"/page-0": Response(status=503), "/page-1": Response(status=404)}
    ran = cli("verify", "--online", "--json")
    assert ran.code == 1
    assert all(ran.json()[verdict] for verdict in ("ok", "stale", "unchecked"))


def test_a_dry_run_says_the_most_it_can_cost_and_asks_nobody(cli, tavily):
    assert cli("web", "--deep", "--dry-run", "--json", QUESTION).json()["max_cost_usd"] == 1.42
    assert cli("web", "--dry-run", "--json", "--source", tavily.url, QUESTION).json()["max_cost_usd"] == 0
    assert tavily.requests == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--quick", "--deep", "Why?"], "only one"),
        (["Why? " * 900], "limit is 4,000"),
        (["Why?", "--source", "nowhere"], "does not exist"),
        (["Why?", "--source", "."], "no documents"),
        (["Why?", "--source", ""], "is empty"),
        (["Why?", "--source", "https://me:hunter2@a.test/"], "holds a login"),
        (["Why?", "-o", ".env/report.md"], "not a folder"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(root, cli, web, arguments, words):
    (root / ".env").write_text("A=1\n")
    ran = cli("web", *arguments)
    assert (ran.code, web.requests) == (2, [])
    assert words in ran.err
