import re
import threading
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.errors import InputError
from nightdesk.queuefile.file import ensure_queue, read_budget, read_queue, require_budget
from nightdesk.settings.project import load_project
from tests.queuefile.files import parsed, queue_text, save, waiting
from tests.support.shared_data import DATA, needs_data

CLEAN = queue_text(
    waiting("Why café?", "deep"),
    completed=['- [x] --quick "Done" -> reports/done.md ($0.04)'],
    failed=['- [!] --deep "Lost" -> no luck ($0.31)'],
    budget="$2.50",
)


def gist(queue):
    sections = ("Queued", "Completed", "Failed")
    return queue.budget, [(i.mode, i.question, i.outcome, i.cost) for name in sections for i in queue.items(name)]


def asked(queue):
    return [item.question for item in queue.items()]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("->", "→"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("->", "→").encode() + "<!-- é, added by another program -->".encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace("] ", "]\t").replace(": ", ":\t").replace("# ", "#\t"),
        CLEAN.replace(' "', " “").replace('"', "”"),
        CLEAN.replace("--", "—"),
        CLEAN.replace("--", "–"),
        CLEAN.replace("$2", "\\$2"),
        CLEAN.replace("- [ ] --deep ", "-[]--DEEP"),
        CLEAN.replace("- [ ] ", "\ufeff-\u00a0[\u200b\u00a0]\u2060 ").replace("Queued", "Que\u200eued"),
        CLEAN.replace("budget: ", "\u200bbudget:\u00a0").replace("--deep", "--de\u200dep"),
        CLEAN.replace('"Why café?"', "Why café?"),
        CLEAN.replace("Queued", "QUEUED (3 items)").replace("Failed", "💥 **failed**"),
        CLEAN.replace("budget: $2.50", "**Budget:** 2.5 per day <!-- was 9 -->"),
        CLEAN.replace("## Queued", '<!--\nbudget: 9\n## Queued\n- [ ] --quick "no"\n-->\n## Queued <!-- x -->'),
        CLEAN.replace('?"', '?" <!-- ask "Bo" -->\n<!-- - [ ] --quick "no" -->\n\n---'),
        CLEAN.replace("## Queued", '## Archive\n### Completed\n- [ ] --quick "no"\n## Queued\n### Failed ideas'),
        "budget: 2.5\n## " + "## ".join(reversed(CLEAN.split("## ")[1:])),
        CLEAN.replace("- [", "* ["),
        CLEAN.replace("- [", "+ ["),
        CLEAN.replace("- [", "1. ["),
        CLEAN.replace("- [", "12) ["),
        CLEAN.replace("Why café", "Why\n  café"),
        CLEAN.replace('"Why café?"', "Why\ncafé?"),
        CLEAN.replace('--deep "Why', '--deep\n\t"Why'),
        CLEAN.replace("## Queued", '```md\nbudget: 9\n## Queued\n- [ ] --quick "no"\n<!--\n```\n## Queued'),
        CLEAN.replace('?"', '?"\n~~~~\n~~~\n- [ ] --quick "no"\n## Failed\n~~~~'),
        CLEAN.replace('?"', '?" %% ask Bo %%\n%% - [ ] --quick "no" %%\n%%\n- [ ] --quick "no"\n%%'),
        CLEAN.replace('?"', '?"\n%% later\n- [ ] --quick "no" %%'),
    ],
    ids=range(35),
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    assert parsed(saved).warnings == []
    assert gist(parsed(saved)) == (
        Decimal("2.50"),
        [
            ("deep", "Why café?", "", None),
            ("quick", "Done", "reports/done.md", Decimal("0.04")),
            ("deep", "Lost", "no luck", Decimal("0.31")),
        ],
    )


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('- --quick "q"', "no checkbox"),
        ('- [x] --quick "q"', "already ticked [x]"),
        ('- [X] --quick "q"', "already ticked [X]"),
        ('- [?] --quick "q"', "the marker [?]"),
        ('[ ] --quick "q"', "no list marker"),
        ('  - [ ] --quick "q"', "indented"),
        ('\t- [ ] --quick "q"', "indented"),
        ('- [ ] --quick ""', "is empty"),
        ("- [ ] --quick", "is empty"),
        ('- [ ] --quick "code: "', "empty after code:"),
        ('- [ ] --quick " \u200b "', "only whitespace"),
        ('- [ ] "q"', "no mode"),
        ('- [ ] --quick --deep "q"', "two modes"),
        ('- [ ] --fast "q"', "invalid mode --fast; the modes are --quick, --standard and --deep"),
        ('- [ ] --quic\u212a "q"', "invalid mode"),
        (waiting("x" * 501), "501 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_skipped_with_its_number_and_its_own_reason(line, reason):
    queue = parsed(queue_text(line, "", waiting("x" * 500)))
    [warning] = queue.warnings
    assert warning.line == 6
    assert reason in warning.message
    assert asked(queue) == ["x" * 500]


def test_a_wrapped_question_is_read_whole():
    wrapped = ['- [ ] --quick "Why does', "  it", 'wrap?"', '- [ ] --quick Is a 3" nail', "  long?", "", waiting("b")]
    queue = parsed(queue_text(*wrapped))
    assert asked(queue) == ["Why does it wrap?", 'Is a 3" nail long?', "b"]
    assert queue.warnings == []


def test_text_below_a_closed_question_is_no_part_of_it():
    queue = parsed(queue_text(waiting("a"), "  my note", "- [ ] --quick b", "  - a point"))
    assert asked(queue) == ["a", "b"]
    assert [warning.line for warning in queue.warnings] == [7, 9]


def test_half_of_a_wrapped_question_with_a_comment_is_not_run():
    queue = parsed(queue_text('- [ ] --quick "Why does', '  it wrap?" <!-- mine -->'))
    assert asked(queue) == []
    assert "put it all on one" in queue.warnings[0].message


def test_percent_signs_in_a_question_open_no_comment():
    assert asked(parsed(queue_text(waiting("What is %%time?"), waiting("And %%bash?")))) == [
        "What is %%time?",
        "And %%bash?",
    ]


def test_items_under_a_misnamed_heading_are_pointed_out_when_there_is_no_queued_section():
    [warning] = parsed(f"## Queue\n{waiting('a')}").warnings
    assert (warning.line, "move it under ## Queued" in warning.message) == (2, True)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (f"### Queued\n{waiting('a')}\n### Notes\nwords", 1, "write it as ## Queued"),
        (f"## Queued\n{waiting('a')}\n## Queued\n{waiting('b')}", 3, "second Queued section is ignored"),
        (f"{waiting('b')}\n## Queued\n{waiting('a')}", 1, "outside the sections"),
        (f"## Queued\n{waiting('a')}\n## Failed\nwords\n{waiting('b')}", 5, "it is under Failed"),
        (f"## Queued\n<!-- oops\n{waiting('a')}", 2, "never closed"),
        (f"## Queued\n%% oops\n{waiting('a')}", 2, "End it with %%"),
        (f"## Queued\n```\n{waiting('a')}", 2, "code fence is never closed"),
        (f"budget: 5\nbudjet: 0.50\n## Queued\n{waiting('a')}", 2, "not read as the budget"),
        (f"budget: 1\nbudget: 2\n## Queued\n{waiting('a')}", 2, "second budget is ignored"),
    ],
)
def test_an_odd_layout_is_read_with_a_warning(text, line, message):
    queue = parsed(text)
    [warning] = queue.warnings
    assert (asked(queue), warning.line) == (["a"], line)
    assert message in warning.message


def test_a_section_ends_at_a_heading_of_its_level_or_higher():
    text = f"## Queued\n{waiting('a')}\n### Later\n{waiting('b')}\n## Archive\n{waiting('c')}"
    assert (asked(parsed(text)), parsed(text).warnings) == (["a", "b"], [])


def test_a_question_keeps_its_own_characters():
    question = "👩\u200d🔬 5\u00a0kg “x”\tand \u200fשלום"
    assert asked(parsed(queue_text(waiting(question)))) == [question]


def test_a_line_moved_back_by_hand_loses_its_outcome():
    assert asked(parsed(queue_text('- [ ] --deep "Lost" → no luck ($0.31)'))) == ["Lost"]


@pytest.mark.parametrize(
    ("question", "job", "subject"),
    [("Code: why?", "code", "why?"), ("paper:2401.1", "paper", "2401.1"), ("code::blocks", "web", "code::blocks")],
)
def test_a_prefix_picks_the_job(question, job, subject):
    [item] = parsed(queue_text(waiting(question))).items()
    assert (item.job, item.subject) == (job, subject)


@pytest.mark.parametrize(
    ("budget", "cause"),
    [
        ("0,50", "decimal comma"),
        ("€5", "US dollars"),
        ("$0", "from $0.01 to $50.00"),
        ("$50.01", "out of range"),
        ("$1,000", "$1000 is out of range"),
        ("", "no amount"),
    ],
)
def test_a_budget_that_cannot_be_used_stops_with_the_cause(project, budget, cause):
    save(project.root, queue_text(budget=budget))
    with pytest.raises(InputError) as caught:
        read_budget(project)
    assert str(caught.value).startswith("reports/queue.md, line 3:")
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    "line", ["budget $0.50", "## Budget: $0.50", "budjet: $0.50", "Daily limit: 0,50", "```\nbudget: $0.50\n```"]
)
def test_a_line_that_was_meant_as_the_budget_stops_all_spending(cli, root, line):
    save(root, f"# Queue\n{line}\n## Queued\n")
    ran = cli("budget")
    assert ran.code == 2
    assert re.search(r"reports/queue\.md, line [23]: .*budget", ran.err)


@pytest.mark.parametrize("line", ["## Budget 2026", "Capital costs, 3 ideas", waiting("budget $1 laptops?")])
def test_other_talk_of_money_is_no_budget(line):
    assert parsed(f"{line}\n## Queued\n").budget_line.fault is None


@pytest.mark.parametrize(("setting", "cap"), [("0.50", 0.5), ("9", 5)])
def test_of_the_files_budget_and_the_variable_the_lower_holds(cli, root, monkeypatch, setting, cap):
    cli("init")
    monkeypatch.setenv("NIGHTDESK_BUDGET", setting)
    assert cli("budget", "--json").json()["budget"] == cli("queue", "status", "--json").json()["budget"] == cap


def test_a_lower_budget_in_the_settings_file_is_not_dropped_in_silence(cli, root):
    save(root, queue_text())
    (root / "nightdesk.yaml").write_text("budget: 0.50")
    assert "`budget` of $0.50 is not used, because reports/queue.md says $5.00" in cli("budget").err


def test_the_default_setting_does_not_lower_the_files_budget(cli, root):
    save(root, queue_text(budget="$20"))
    assert cli("budget", "--json").json()["budget"] == 20


@pytest.mark.parametrize(
    ("text", "warning"),
    [("budget: 5\nbudget: 0.5", "line 2: A second budget"), ("## Budget\n$0.50", "has no `budget:`")],
)
def test_every_command_that_reads_the_cap_warns_of_one_that_does_not_count(cli, root, text, warning):
    save(root, text)
    assert warning in cli("budget").err


def test_there_is_no_default_budget(project):
    assert read_budget(project) is None
    save(project.root, "## Queued\n")
    assert read_budget(project) is None
    with pytest.raises(InputError, match="has no budget"):
        require_budget(project)
    save(project.root, "## Queued\nbudget: 1\n")
    with pytest.raises(InputError, match="line 2: The budget is inside a section"):
        read_budget(project)


@pytest.mark.parametrize("begin_saving", [lambda path: path.unlink(), lambda path: path.write_bytes(b"")])
def test_a_file_caught_half_saved_does_not_lose_its_budget(project, begin_saving):
    path = save(project.root, queue_text(budget="$0.10"))
    read_budget(project)
    begin_saving(path)
    threading.Timer(0.05, save, [project.root, queue_text(budget="$0.20")]).start()
    assert read_budget(project) == Decimal("0.20")


@pytest.mark.parametrize(("content", "cause"), [(b" " * (2**20 + 1), "queue archive"), (b"a\0", "binary")], ids=[1, 2])
def test_a_huge_or_binary_file_is_refused(project, content, cause):
    save(project.root, content)
    with pytest.raises(InputError, match=cause):
        read_queue(project)


def test_a_nul_further_down_becomes_a_space():
    assert asked(parsed(queue_text("\n" * 9000, waiting("a\0b")))) == ["a b"]


def test_a_new_file_keeps_the_projects_cap_and_holds_no_item(root):
    (root / "nightdesk.yaml").write_text("budget: 0.75")
    project = load_project(root)
    assert (ensure_queue(project), ensure_queue(project)) == (True, False)
    assert (gist(read_queue(project)), read_queue(project).warnings) == ((Decimal("0.75"), []), [])


fragments = [
    "## Queued",
    "### Failed",
    "- [ ] ",
    "- [x]",
    "--quick ",
    "<!--",
    "-->",
    "budget:",
    "($1)",
    "%%",
    "```",
    *'"→ \n\r#é1',
]


@given(st.lists(st.sampled_from(fragments), max_size=40).map("".join))
def test_any_text_is_read_without_losing_a_character(text):
    assert "".join(line.raw for line in parsed(text).lines) == text


@needs_data
def test_a_file_written_for_another_tool():
    queue = parsed((DATA / "real" / "queue.md").read_bytes())
    assert [item.mode for item in queue.items()] == ["standard", "quick", "deep"]
    assert (len(queue.items("Completed")), queue.items("Failed")[0].outcome) == (2, "insufficient_data")
    assert (queue.budget, queue.warnings) == (5, [])
