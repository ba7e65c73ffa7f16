import errno
import os
from decimal import Decimal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nightdesk.errors import SetupError
from nightdesk.queuefile.archive import archive_completed, archive_path
from nightdesk.queuefile.file import add_item, read_queue, record_result, retry_failed
from nightdesk.queuefile.lines import QueueItem, clean_question, short_reason, visible
from nightdesk.text import printable
from tests.fuzz.targets.queue import check
from tests.queuefile.files import questions, queue_text, save, waiting

COST = Decimal("0.04")
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
DONE = '- [x] --quick "a" → reports/a.md ($0.04)'

awkward = [
    '"',
    "”",
    "$(rm x)",
    " → ",
    '" -> ',
    "<!--",
    "-->",
    "%%",
    "```",
    "👩\u200d🔬",
    "日本語",
    "($1.00)",
    "&#65;",
    "Ã©",
    " ",
    "\n",
]
question_texts = st.lists(st.sampled_from(awkward) | st.characters(codec="utf-8"), min_size=1, max_size=8).map("".join)
other_lines = st.sampled_from(
    [
        "",
        "  ",
        "a note, é",
        "<!-- c -->",
        "<!--\n## Failed\n-->",
        "  - [ ] x",
        "-[ ]\t--Deep  “other” ",
        "### Sub",
        "---",
    ]
)


def finish(project, question="a"):
    record_result(project, QueueItem("quick", question).completed("reports/a.md", COST))


@given(question_texts.filter(lambda text: visible(printable(text))), st.sampled_from(ENCODINGS), question_texts)
@example('say "a" <!-- b', "utf-8", "<!--")
@example('x" → y ($1.00)', "utf-8", '" → z')
@example("日本語 &#65;", "cp1252", "日本語")
def test_any_question_survives_being_added_failed_retried_and_completed(project, written, encoding, reason):
    save(project.root, ("é\n" + queue_text() + "<!-- the end -->\n").encode(encoding))
    item = QueueItem("quick", clean_question(written))
    add_item(project, item)
    assert questions(project.root) == [item.question]
    record_result(project, item.failed(reason, COST))
    assert (questions(project.root), questions(project.root, "Failed")) == ([], [item.question])
    retry_failed(project)
    finish(project, item.question)
    queue = read_queue(project)
    assert [(done.question, done.outcome) for done in queue.items("Completed")] == [(item.question, "reports/a.md")]
    assert (queue.items(), queue.items("Failed"), queue.warnings) == ([], [], [])


@given(
    st.lists(st.lists(other_lines, max_size=3), min_size=4, max_size=4),
    st.sampled_from(ENCODINGS),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
)
def test_moving_one_item_changes_no_other_byte(project, others, encoding, newline, completed_first):
    queued, completed = ["## Queued", *others[0], waiting("a"), *others[1]], ["## Completed", *others[2]]
    sections = [*completed, *queued] if completed_first else [*queued, *completed]
    before = "\n".join(["budget: 5 <!-- é -->", *sections, "## Archive", *others[3]]).replace("\n", newline)
    path = save(project.root, before.encode(encoding))
    finish(project)
    done = (DONE.replace("→", "->") if encoding == "cp1252" else DONE) + newline
    after = path.read_bytes().decode(encoding)
    assert after.encode(encoding) == path.read_bytes()
    assert after.replace(done, "", 1) == before.replace(waiting("a") + newline, "")
    assert questions(project.root, "Completed")[-1] == "a"


markdown_lines = [
    *[
        waiting("a"),
        '* [ ] --deep "b',
        "1. [ ] --quick c",
        '  more"',
        "more",
        "",
        "## Completed",
        "## Failed",
        "### Sub",
    ],
    *["```", "~~~", "%%", "%% x %%", "<!--", "-->", waiting("d") + " %% x", waiting("e") + " <!-- x", waiting("%%")],
    *['- [!] --quick "f" → why ($0.01)', "- [ ] --quick g %% x %%", "- [ ] --quick h %%"],
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(markdown_lines), max_size=10))
def test_a_move_among_fences_comments_and_wrapped_lines_changes_no_other_item(lines):
    check("\n".join(["budget: 5", "## Queued", *lines]).encode())


def test_a_windows_1252_file_stays_one_when_a_question_does_not_fit_it(project):
    before = queue_text(waiting("café")).encode("cp1252")
    path = save(project.root, before)
    add_item(project, QueueItem("quick", "日本?"))
    assert path.read_bytes().replace(b'- [ ] --quick "&#26085;&#26412;?" <!-- escaped -->\n', b"") == before
    path.write_bytes(path.read_bytes().decode("cp1252").encode())
    assert questions(project.root) == ["café", "日本?"]


def test_the_result_of_a_reworded_item_is_still_recorded(project):
    path = save(project.root, queue_text(waiting("a, reworded")))
    finish(project)
    assert path.read_text() == queue_text(waiting("a, reworded"), completed=[DONE])


def test_comments_on_a_moved_line_are_kept(project):
    path = save(project.root, queue_text(waiting("a") + " <!-- mine --><!-- long", waiting("off"), "-->"))
    finish(project)
    assert path.read_text() == queue_text("<!-- long", waiting("off"), "-->", completed=[DONE + " <!-- mine -->"])


def test_an_item_never_closes_a_comment_that_was_left_open_above(project):
    save(project.root, ("<!-- é\n" + queue_text(waiting("a"))).encode("cp1252"))
    add_item(project, QueueItem("quick", "b --> 日本"))
    record_result(project, QueueItem("quick", "a").failed("x --> y", COST))
    assert (questions(project.root), questions(project.root, "Failed")) == (["b --> 日本"], ["a"])


def test_a_wrapped_item_moves_whole(project):
    path = save(project.root, queue_text('1. [ ] --quick "', '   a"', waiting("b")))
    finish(project)
    assert path.read_text() == queue_text(waiting("b"), completed=[DONE])


def test_a_move_does_not_join_a_note_to_the_question_above(project):
    save(project.root, queue_text("- [ ] --quick b", waiting("a"), "my note"))
    finish(project)
    assert questions(project.root) == ["b"]


def test_obsidians_comment_moves_with_its_item(project):
    path = save(project.root, queue_text(waiting("a") + " %% mine %%", "```", waiting("a"), "```"))
    finish(project)
    assert path.read_text() == queue_text("```", waiting("a"), "```", completed=[DONE + " %% mine %%"])


def test_a_missing_section_is_made(project):
    path = save(project.root, f"budget: 5\r\n## Queued\r\n{waiting('a')}\r\n{waiting('b')}")
    finish(project)
    assert path.read_bytes().decode() == f"budget: 5\r\n## Queued\r\n{waiting('b')}\r\n\r\n## Completed\r\n{DONE}\r\n"


def on_fsync(monkeypatch, times, action):
    """Runs `action` when a file is about to be replaced, after `times` others."""
    calls = iter(range(1000))
    monkeypatch.setattr(os, "fsync", lambda _: action() if next(calls) == times else None)


def disk_full():
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_save_in_the_middle_of_a_move_survives(project, monkeypatch):
    path = save(project.root, queue_text(waiting("a")))
    on_fsync(monkeypatch, 1, lambda: save(project.root, queue_text(waiting("typed"), waiting("a"))))
    finish(project)
    assert path.read_text() == queue_text(waiting("typed"), completed=[DONE])


def test_a_reason_is_the_last_line_without_keys_and_then_cut():
    reason = short_reason("Traceback\n" + "x" * 70 + " sk-ant-api03-" + "k" * 60 + " tvly-abcdef <img> and more\n")
    assert reason.startswith("x" * 70 + r" \[key removed\]")
    assert len(reason) == 100
    assert "kk" not in reason


def test_retry_queues_each_failed_question_once(project):
    failed = [f'- [!] --quick "{question}" → why ($0.01)' for question in "aab"]
    path = save(project.root, queue_text(waiting("b"), failed=[*failed, "my note"]))
    retry_failed(project)
    assert path.read_text() == queue_text(waiting("b"), waiting("a"), failed=["my note"])


@pytest.mark.parametrize("writes_before", range(3))
def test_an_archive_cut_short_by_a_full_disk_loses_and_doubles_nothing(project, monkeypatch, writes_before):
    line = "- [X]  --Quick “a” → reports/a.md <!-- good -->"
    path = save(project.root, queue_text(waiting("b"), completed=[line]))
    on_fsync(monkeypatch, writes_before, disk_full)
    with pytest.raises(SetupError, match="No space left"):
        archive_completed(project)
    assert path.read_text() == queue_text(waiting("b"), completed=[line])
    archive_completed(project)
    assert path.read_text() == queue_text(waiting("b"))
    assert archive_path(project).read_text() == f"# Research Queue Archive\n\n{line}\n"


def test_archiving_cures_a_file_that_is_too_large_and_keeps_the_archives_bytes(project):
    lines = [f'- [x] --quick "{"q" * 400}" → reports/{number}.md ($0.04)' for number in range(2500)]
    save(project.root, queue_text(waiting("b"), completed=lines))
    archive_path(project).write_bytes(b"caf\xe9\r\nno line end")
    assert len(archive_completed(project)) == 2500
    assert [item.question for item in read_queue(project).items()] == ["b"]
    expected = "\r\n".join(["café", "no line end", *lines, ""]).replace("→", "->")
    assert archive_path(project).read_bytes() == expected.encode("cp1252")
