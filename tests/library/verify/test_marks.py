"""Verifying and mending reports with marks, searches and calculations. No model and no Prefect are needed."""

import asyncio
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from nightdesk.code.index.repository import Repository
from nightdesk.code.recheck import commit_text, search_again
from nightdesk.documents.extract import extract
from nightdesk.evidence.claims import Calculation, Claim
from nightdesk.evidence.quotes import cite_search
from nightdesk.evidence.sources import Locator, Search
from nightdesk.library.verify.editing import Renewals
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.library.verify.mending import mend
from nightdesk.library.verify.statements import find_statements, read_report
from nightdesk.library.verify.verify import verify_report
from nightdesk.report.content import Grid, ReportParts
from nightdesk.report.evidence_file import ReportLink, read_evidence
from nightdesk.report.follow_ups import add_follow_up
from nightdesk.text import digest
from tests.library.verify.test_verify_and_refresh import change, verdicts
from tests.report.reports import from_file, publish, quoted

POOL = "SIZE = 20\n\n\ndef close(socket):\n    socket.shutdown()\n"
RETRY = "def retry(call):\n    return call(times=3)\n"
V1 = Path(__file__).parents[2] / "stored/v1"


@pytest.fixture
def quotes(root):
    (root / "pool.py").write_text(POOL)
    (root / "retry.py").write_text(RETRY)
    return [
        from_file(root, "pool.py", "SIZE = 20"),
        from_file(root, "pool.py", "socket.shutdown()"),
        from_file(root, "retry.py", "times=3"),
    ]


def refreshed(project, report, claims=None, evidence=(), online=False):
    checker = Checker(project, online=online)
    renewals = Renewals(claims or {}, {each.id: each for each in evidence})
    return mend(checker, asyncio.run(verify_report(checker, report)), renewals)


def test_a_statement_knows_what_each_of_its_marks_stands_for(root, quotes):
    size, close, _ = quotes
    total = Calculation(expression="20 * 2", result="40")
    claims = [
        Claim(text=f"`a[1]` holds 20 [{size.id}], so two hold 40.", cites=[close.id], calculations=[total]),
        Claim(kind="excerpt", cites=[close.id]),
    ]
    markdown, record = read_report(publish(root, claims, quotes))
    first, excerpt = find_statements(markdown, record)
    assert [markdown[mark.start : mark.end] for mark in first.marks] == ["[pool.py:1]"]
    assert [mark.evidence for mark in first.marks] == [[size, close]]
    assert [(mark.label, mark.evidence) for mark in excerpt.marks] == [("pool.py:5", [close])]


def test_the_statements_of_a_format_1_report_have_their_links_as_marks(tmp_path):
    shutil.copy(V1 / "report.md", tmp_path / "a.md")
    shutil.copy(V1 / "evidence.json", tmp_path / "a.evidence.json")
    markdown, record = read_report(tmp_path / "a.md")
    statements = [each for each in find_statements(markdown, record) if each.evidence and each.claim.kind != "edge"]
    assert statements and record.answer and record.title == record.question
    for statement in statements:
        assert {each.id for mark in statement.marks for each in mark.evidence} == set(statement.claim.cites)


def test_removing_claims_leaves_no_empty_heading_table_or_diagram_and_no_uncited_source(root, project, quotes, cli):
    size, _, times = quotes
    claims = [
        Claim(section="Retries", kind="heading", text="How often"),
        Claim(section="Retries", text="Retry less.", cites=[times.id], inference=True),
        Claim(section="Retries", kind="columns", text="Name | Value"),
        Claim(section="Retries", kind="row", text="times | 3", cites=[times.id]),
        Claim(section="Retries", kind="edge", text="retry -> call", cites=[times.id]),
        Claim(section="Size", text="It holds 20.", cites=[size.id]),
    ]
    report = publish(root, claims, quotes)
    change(report, "## Size", "## My notes\n\n## Size")
    (root / "retry.py").unlink()
    assert len(refreshed(project, report).removed) == 3
    assert report.read_text().partition("## Methodology")[0] == (
        "# What happens?\n\n## My notes\n\n## Size\n\n- It holds 20. ([pool.py:1])\n\n[pool.py:1]: ../pool.py#L1\n\n"
    )
    assert verdicts(cli) == (0, {"ok": 1})
    assert read_evidence(report).answer == "It holds 20."


def test_a_changed_input_takes_the_statements_that_use_its_result_with_it(root, project, quotes, cli):
    size, close, _ = quotes
    claims = [
        Claim(text="Allow for 160 sockets.", inference=True),
        Claim(text="In all, 160.", cites=[size.id], calculations=[Calculation(expression="20 * 8", result="160")]),
        Claim(text="It shuts the socket.", cites=[close.id]),
    ]
    report = publish(root, claims, quotes, question="How many sockets do 8 pools hold?")
    assert verdicts(cli) == (0, {"ok": 2, "calculations": 1})
    change(root / "pool.py", "20", "30")
    new_size = from_file(root, "pool.py", "SIZE = 30")
    new = Claim(text="In all, 240.", cites=[new_size.id], calculations=[Calculation(expression="30 * 8", result="240")])
    changes = refreshed(project, report, {"In all, 160. ([pool.py:1])": new}, [new_size])
    assert changes.removed == ["Allow for 160 sockets."]
    text = report.read_text()
    assert "160" not in text and "- In all, 240. ([pool.py:1])" in text and "**Worked out:** `30 × 8 = 240`" in text
    assert "reasoning or advice" not in text
    assert verdicts(cli) == (0, {"ok": 2, "calculations": 1})


def test_a_sum_that_does_not_come_out_and_a_changed_source_line_are_faults(root, quotes, cli):
    wrong = Claim(text="It is 50.", cites=[quotes[0].id], calculations=[Calculation(expression="20 * 2", result="50")])
    report = publish(root, [wrong], quotes)
    change(report, "pool.py#L1", "pool.py#L2")
    ran = cli("verify", "last")
    assert ran.code == 1 and "`20 * 2` is 40, not 50" in ran.out and "the line of source [pool.py:1]" in ran.out


def test_a_search_is_run_again(root, project, quotes, cli):
    asked = Search(corpus="code", pattern="", scope="", count=0, arguments={"tool": "grep", "pattern": "__del__"})
    search = cite_search(search_again(Repository(root, project.home), asked))
    publish(root, [Claim(text="There is no `__del__`.", cites=[search.id])], [search])
    assert verdicts(cli) == (0, {"ok": 1})
    (root / "new.py").write_text("def __del__(self): ...\n")
    ran = cli("verify")
    assert ran.code == 1 and "it now finds 1 match, not 0" in ran.out


def test_a_commit_holds_until_it_leaves_the_repository(root, project, quotes, cli):
    def commit(message):
        shutil.rmtree(root / ".git", ignore_errors=True)
        for command in (["init"], ["add", "pool.py"], ["commit", "-m", message], ["rev-parse", "HEAD"]):
            git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *command]
            output = subprocess.run(git, cwd=root, check=True, capture_output=True, text=True).stdout
        return output.strip()

    hash = commit("Add a pool, as sockets leaked")
    message = commit_text(Repository(root, project.home), Locator(kind="commit", source=hash, content_hash=""))
    why = quoted(message, "sockets leaked", kind="commit", source=hash, title="Add a pool")
    report = publish(
        root, [Claim(text="Sockets leaked.", cites=[why.id]), Claim(cites=[quotes[0].id], text="20.")], [why, *quotes]
    )
    assert f"- [{hash[:8]}] commit “Add a pool”\n" in report.read_text()
    assert verdicts(cli) == (0, {"ok": 2})
    commit("Start again")
    assert verdicts(cli) == (1, {"ok": 1, "stale": 1})
    assert refreshed(project, report).removed == ["Sockets leaked."] and hash[:8] not in report.read_text()


def test_a_moved_line_keeps_a_link_that_a_colleague_can_open(root, project, cli):
    (root / "pool.py").write_text(POOL)
    close = from_file(root, "pool.py", "socket.shutdown()", permalink="https://forge.test/abc/pool.py#L{start}")
    report = publish(
        root, [Claim(text="It shuts.", cites=[close.id]), Claim(kind="excerpt", cites=[close.id])], [close]
    )
    change(root / "pool.py", "SIZE", "# A note.\nSIZE")
    refreshed(project, report)
    assert "[pool.py:6](https://forge.test/abc/pool.py#L5)" in report.read_text()
    assert "[pool.py:6]: https://forge.test/abc/pool.py#L5\n" in report.read_text()
    assert verdicts(cli) == (0, {"ok": 1})


def test_a_moved_quote_renames_its_mark_in_kept_edited_and_renewed_statements(root, project, quotes, cli):
    size, close, times = quotes
    claims = [
        Claim(text="`pool.py` holds 20.", cites=[size.id]),
        Claim(text="It shuts the socket.", cites=[close.id]),
        Claim(text="It tries 3 times.", cites=[times.id, size.id]),
    ]
    report = publish(root, claims, quotes)
    change(report, "It shuts the socket.", "It shuts the socket down.")
    (root / "pool.py").unlink()
    (root / "pools.py").write_text(f"\n\n\n\n{POOL}")
    change(root / "retry.py", "3", "4")
    now = from_file(root, "retry.py", "times=4")
    renewed = Claim(text="It tries 4 times.", cites=[now.id, size.id])
    refreshed(project, report, {"It tries 3 times. ([retry.py:2], [pool.py:1])": renewed}, [now])
    assert report.read_text().partition("## Methodology")[0] == (
        "# What happens?\n\n- `pools.py` holds 20. ([pools.py:5])\n- It shuts the socket down. ([pools.py:9])\n"
        "- It tries 4 times. ([retry.py:2], [pools.py:5])\n\n[pools.py:5]: ../pools.py#L5\n"
        "[pools.py:9]: ../pools.py#L9\n[retry.py:2]: ../retry.py#L2\n\n"
    )
    assert verdicts(cli) == (0, {"ok": 3})


@pytest.mark.parametrize(("order", "label"), [(1, "1"), (-1, "pool.py:1")])
def test_code_that_moves_to_a_stale_quotes_line_keeps_a_mark_of_its_own(root, project, cli, order, label):
    (root / "pool.py").write_text("SIZE = 20\nTIMEOUT = 5\nRETRIES = 3\n")
    size, wait = (from_file(root, "pool.py", quote) for quote in ("SIZE = 20", "TIMEOUT = 5"))
    claims = [Claim(text="It holds 20.", cites=[size.id]), Claim(text="It waits 5.", cites=[wait.id])]
    report = publish(root, claims[::order], [size, wait])
    change(root / "pool.py", "SIZE = 20\n", "")
    assert refreshed(project, report).removed == ["It holds 20."]
    assert f"- It waits 5. ([{label}])\n" in report.read_text()
    assert report.read_text().count("../pool.py#L") == report.read_text().count("../pool.py#L1") == 1
    assert verdicts(cli) == (0, {"ok": 1})


def test_a_statement_that_is_quoted_anew_says_from_where(root, project, quotes):
    report = publish(root, [Claim(text="It retries.", cites=[quotes[2].id])], quotes)
    change(root / "retry.py", "3", "4")
    now = from_file(root, "retry.py", "times=4")
    changes = refreshed(
        project, report, {"It retries. ([retry.py:2])": Claim(text="It retries.", cites=[now.id])}, [now]
    )
    assert changes.renewed == ["It retries. (quoted anew from retry.py:2)"]


def test_a_deleted_statement_is_not_mistaken_for_its_line_under_sources(root, quotes, cli):
    report = publish(root, [Claim(text="It holds 20.", cites=[quotes[0].id])], quotes)
    change(report, "- It holds 20. ([pool.py:1])\n", "")
    assert verdicts(cli) == (0, {})


@pytest.mark.parametrize(
    ("kind", "stale", "left"),
    [
        ("bullet", 0, "- It holds 20. ([pool.py:1])\n- It shuts."),
        ("bullet", 1, "- It holds 20. ([pool.py:1])\n- It shuts."),
        ("text", 0, "It holds 20. ([pool.py:1])\n\nIt shuts."),
        ("text", 1, "It holds 20. ([pool.py:1])\n\nIt shuts."),
    ],
)
def test_a_paragraph_or_item_that_loses_a_statement_keeps_its_shape(root, project, quotes, cli, kind, stale, left):
    size, close, times = quotes
    pair = [{"text": "It holds 20.", "cites": [size.id]}]
    pair.insert(stale, {"text": "It retries.", "cites": [times.id]})
    claims = [
        Claim(kind=kind, **pair[0]),
        Claim(kind="text", continues=True, **pair[1]),
        Claim(kind=kind, text="It shuts.", cites=[close.id]),
    ]
    report = publish(root, claims, quotes)
    assert verdicts(cli) == (0, {"ok": 3})
    (root / "retry.py").unlink()
    refreshed(project, report)
    assert report.read_text().startswith(f"# What happens?\n\n{left}")
    assert verdicts(cli) == (0, {"ok": 2})


def test_a_changed_sketch_is_an_edit_until_it_is_no_longer_marked_as_ours(root, quotes, cli):
    sketch = Claim(kind="sketch", text="pool.close()", language="typescript")
    report = publish(root, [Claim(text="It holds 20.", cites=[quotes[0].id]), sketch], quotes)
    change(report, "pool.close()", "pool.drain()")
    assert verdicts(cli) == (1, {"ok": 1, "edited": 1})
    change(report, "typescript untested", "typescript")
    assert verdicts(cli) == (0, {"ok": 1})


def test_a_stale_cell_goes_and_its_row_stays(root, project, quotes, cli):
    row = ["A", Claim(kind="cell", text="20", cites=[quotes[0].id]), Claim(kind="cell", text="3", cites=[quotes[2].id])]
    report = publish(root, [], quotes, parts=ReportParts(title="T", grid=Grid("Table", ["", "Size", "Times"], [row])))
    change(report, "| 20 ([pool.py:1])", "| 21 ([pool.py:1])")
    assert verdicts(cli) == (1, {"ok": 2, "edited": 1})
    change(report, "| 21 ([pool.py:1])", "| 20 ([pool.py:1])")
    (root / "retry.py").unlink()
    refreshed(project, report)
    assert "| A | 20 ([pool.py:1]) | – |" in report.read_text()


def test_a_page_that_changed_around_a_quote_is_said_to_have(root, project, web, cli):
    latest = "Version 2.0 is the latest release of the lock library."
    filler = [
        f"Paragraph {word} tells of other things, and goes on about them at some length." for word in "abcdefghijkl"
    ]

    def serve(*paragraphs):
        web.pages["/news"] = (
            f"<html><body><main>{''.join(f'<p>{each}</p>' for each in paragraphs)}</main></body></html>"
        )
        return "\n\n".join(paragraphs)

    evidence = quoted(serve(latest, *filler), latest, source=f"{web.url}/news")
    report = publish(root, [Claim(text="2.0 is the latest.", cites=[evidence.id])], [evidence])
    before = report.read_text()
    assert "changed" not in cli("verify", "--online").out
    serve(latest, *filler, "Updated on Tuesday by the editors of this page.")
    assert verdicts(cli, "--online") == (0, {"ok": 1}) and "not near the quote" in cli("verify", "--online").out

    serve("Version 2.0 is withdrawn.", latest, *filler)
    assert verdicts(cli, "--online") == (0, {"ok": 1, "changed": 1})
    for _ in range(2):
        assert "now also says “Version 2.0 is withdrawn.”" in cli("refresh", "last").out
        assert report.read_text().partition("2.0 is the latest.")[0].count("is withdrawn") == 1
    serve(latest, *filler)
    assert "nothing to mend" in cli("refresh", "last").out and report.read_text() == before


def test_a_report_that_cannot_be_read_is_named_and_the_rest_are_checked(root, quotes, cli):
    claims = [Claim(text="It holds 20.", cites=[quotes[0].id])]
    _, renamed, merged = (publish(root, claims, quotes, name) for name in ("a.md", "b.md", "c.md"))
    renamed.rename(renamed.with_name("better name.md"))
    change(merged.with_suffix(".evidence.json"), ' "job"', '<<<<<<< HEAD\n "job"')
    ran = cli("verify")
    assert "b.evidence.json has no b.md" in ran.err and "c.evidence.json, line 4" in ran.err
    assert "reports/a.md: 1 of 1" in ran.out and "2 reports could not be read" in ran.out
    assert ran.code == 2


def test_last_is_the_newest_report(root, quotes, cli):
    assert "no last report" in cli("verify", "last").err
    for name in ("b.md", "a.md"):
        publish(root, [Claim(text="It holds 20.", cites=[quotes[0].id])], quotes, name)
    assert cli("verify", "last").out.startswith("reports/a.md")


def test_a_follow_up_is_linked_once_and_its_parent_stays_unedited(root, project, quotes, cli):
    report = publish(root, [Claim(text="It holds 20.", cites=[quotes[0].id])], quotes)
    for _ in range(2):
        add_follow_up(project, report, ReportLink(report="reports/b.md", question="Why 20?"))
    text, record = read_report(report)
    assert text.count("- **Follow-up:** [Why 20?](b.md)\n") == len(record.follow_ups) == 1
    assert record.report_hash == digest(text) and verdicts(cli) == (0, {"ok": 1})


SHAPES = st.sampled_from(["text", "bullet", "step", "row", "edge", "excerpt"])


@settings(
    max_examples=25,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
    deadline=None,
)
@given(st.lists(st.tuples(SHAPES, st.sampled_from("AB"), st.integers(0, 2)), min_size=1, max_size=6), st.booleans())
@example([("edge", "A", 0), ("text", "A", 0), ("edge", "A", 0)], False)
def test_after_mending_every_mark_has_its_line_and_every_line_its_mark(root, project, quotes, shapes, is_crlf):
    (root / "pool.py").write_text(f"# Moved.\n{POOL}")
    (root / "retry.py").unlink(missing_ok=True)
    claims = [
        Claim(kind=kind, section=section, text=f"{'abcdef'[n] * 9} -> it", cites=[quotes[cited].id])
        for n, (kind, section, cited) in enumerate(shapes)
    ]
    report = publish(root, claims, quotes)
    report.write_bytes(report.read_bytes().replace(b"\n", b"\r\n" if is_crlf else b"\n"))
    refreshed(project, report)
    verification = asyncio.run(verify_report(Checker(project), report))
    assert verification.is_sound and not verification.counts["moved"]
    assert len(verification.standing) == sum(cited < 2 for _, _, cited in shapes)
    assert (b"\n" not in report.read_bytes().replace(b"\r\n", b"")) == is_crlf
    marked = set(re.findall(r"\[([\w.:]+)\](?![(:])", report.read_text()))
    assert marked == set(re.findall(r"(?m)^\[([\w.:]+)\]: ", report.read_text()))
    assert marked == {["pool.py:2", "pool.py:6"][cited] for kind, _, cited in shapes if cited < 2 and kind != "excerpt"}
    assert not re.search(r"(?m)^## .*\n+## ", report.read_text())


def test_a_format_1_report_is_mended_in_its_own_style_and_keeps_no_uncited_source(root, project, cli):
    for name, text in {"a.md": "It waits 5 seconds.\n", "b.md": "It tries 3 times.\n"}.items():
        (root / name).write_text(text)
    waits, tries = (from_file(root, name, None, kind="file") for name in ("a.md", "b.md"))
    report = publish(
        root, [Claim(text="Five.", cites=[waits.id]), Claim(text="Three.", cites=[tries.id])], [waits, tries]
    )
    record = read_evidence(report)
    five, three = r"Five. [\[1\]](../a.md)", r"Three. [\[2\]](../b.md)"
    record.claims[0].markdown, record.claims[1].markdown = five, three
    record.version, record.sources, record.source_numbers = 1, [], {"a.md": 1, "b.md": 2}
    report.with_suffix(".evidence.json").write_text(record.to_json())
    sources = "## Sources\n\n1. [a.md](../a.md)\n2. [b.md](../b.md)\n\n## Methodology\n\n"
    report.write_text(f"# Q\n\n## Waits\n\n- {five}\n\n## Tries\n\n- {three}\n\n{sources}")

    (root / "a.md").unlink()
    change(root / "b.md", "3", "4")
    now = from_file(root, "b.md", None, kind="file")
    refreshed(project, report, {three: Claim(text="Four.", cites=[now.id], inference=True)}, [now])
    assert report.read_text().partition("## Methodology")[0] == (
        "# Q\n\n## Tries\n\n- *Inference:* Four. [\\[2\\]](../b.md)\n\n## Sources\n\n- [2] [b.md](../b.md)\n\n"
    )
    assert verdicts(cli) == (0, {"ok": 1}) and read_evidence(report).version == 1


def test_a_statement_gets_its_own_mark_when_the_one_that_it_stood_under_is_removed(root, project, quotes):
    size, _, retry = quotes
    claims = [Claim(kind="text", text=f"It retries, in a pool [{size.id}].", cites=[retry.id])]
    claims += [Claim(kind="text", text=f"{words} [{size.id}].") for words in ("It holds 20", "That is fixed")]
    report = publish(root, claims, quotes, follows_template=False)
    assert "\n\nIt holds 20.\n\n" in report.read_text()
    (root / "retry.py").write_text("pass\n")
    refreshed(project, report)
    assert "?\n\nIt holds 20 ([pool.py:1]).\n\nThat is fixed.\n\n[pool.py:1]: ../pool.py#L1\n" in report.read_text()
    assert asyncio.run(verify_report(Checker(project), report)).edited == []


@pytest.mark.parametrize("left", [["moved.html"], []])
def test_the_list_of_named_documents_follows_one_that_moves_and_drops_one_that_is_gone(root, project, left):
    quotes = []
    for name in ("pools", "locks"):
        (root / f"{name}.html").write_text(f"<h1>All {name}</h1><h2>Use</h2><p>The {name} are shared by all.</p>")
        text = extract((root / f"{name}.html").read_bytes()).text
        quotes.append(quoted(text, f"{name} are shared", kind="file", source=f"{name}.html", title=name, section="Use"))
    claims = [
        Claim(kind="text", text=f"{word} [{each.id}].") for word, each in zip(("One", "Two"), quotes, strict=True)
    ]
    report = publish(root, claims, quotes)
    assert "## Sources\n\n- [pools](../pools.html), pools.html\n- [locks]" in report.read_text()
    (root / "locks.html").unlink()
    if left:
        (root / "pools.html").rename(root / left[0])
    else:
        (root / "pools.html").unlink()
    refreshed(project, report)
    assert re.findall(r"(?m)^- \[\w+\]\(\.\./(.+)\)", report.read_text()) == left
    assert ("## Sources" in report.read_text()) == bool(left)
    assert re.findall(r"(?m)^\[.+\]: \.\./(.+)", report.read_text()) == left
