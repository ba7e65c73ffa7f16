from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.errors import InputError
from nightdesk.text import one_line
from nightdesk.track.questions import (
    FILE,
    TrackedQuestion,
    add_question,
    find_question,
    read_questions,
    remove_question,
)
from nightdesk.track.state import AnswerChange, ChangeQuote, Check, TrackState, read_state, recent_checks, write_state

BY_HAND = """\
# Ours
  - question: When does the ferry leave?   # ask Ana
    Every: Weekly.
    source:
      - docs

  # Theirs
  - question: >
      How are sessions
      stored?
    job: code
    every: day
"""


def save(root, text, encoding="utf-8"):
    (root / "reports").mkdir(exist_ok=True)
    (root / FILE).write_bytes(text.encode(encoding))


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_adding_and_removing_keep_every_other_byte(root, project, newline, encoding):
    save(root, BY_HAND.replace("\n", newline), encoding)
    original = (root / FILE).read_bytes()
    ferry, sessions = read_questions(project)
    assert (ferry.every, ferry.sources, sessions.question) == ("week", ["docs"], "How are sessions stored?")
    added = TrackedQuestion(question='Is "C#" still #1: why?', every="month", mode="quick")
    add_question(project, added)
    assert read_questions(project) == [ferry, sessions, added]
    remove_question(project, added)
    assert (root / FILE).read_bytes() == original
    remove_question(project, ferry)
    assert (root / FILE).read_text(encoding).startswith("# Ours\n\n  # Theirs\n  - question: >")


def daily(question):
    return TrackedQuestion(question=question, every="day")


ANY_QUESTION = st.text(min_size=1, max_size=30).map(one_line).filter(bool).map(daily)


@given(st.lists(ANY_QUESTION, max_size=3, unique_by=lambda each: each.id))
def test_any_question_reads_back_as_it_was_added(root, project, questions):
    (root / FILE).unlink(missing_ok=True)
    for tracked in questions:
        add_question(project, tracked)
    assert read_questions(project) == questions


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("- question: Why?\n  every: fortnight\n", "line 2: `every` cannot be “fortnight”.*'week'"),
        ("- question: Why?\n  every:\n", "line 2: `every` is empty.*'week'"),
        ("```yaml\n- question: Why?\n  every: day\n```\n", "line 1: .*Remove the lines that start with ```"),
        ("- question: Why?\n  evry: day\n", "line 2: .*Did you mean `every`"),
        ("- question: Why?\n", "line 1: `every` is missing"),
        ("- question: Note: why?\n  every: day\n", "line 1: not valid YAML.*double quotes"),
        ("- question: Is bug #12 fixed?\n  every: day\n", "line 1: YAML takes all after the #"),
        ("- question: Why?\n  every: day\n<<<<<<< HEAD\n", "line [34]: not valid YAML"),
        ("- Why?\n", "line 1: this is not a question"),
        ("question: Why?\n", "line 1: this is not a list"),
        ("- question: Why?\n  every: day\n  repo: lib\n", "line 3: `repo` is only for `job: code`"),
        ("- {question: Why, every: day}\n- {question: why, every: week}\n", "line 2: it repeats line 1"),
        ("#" * 200_000, "larger than the limit"),
    ],
    ids=range(13),
)
def test_a_damaged_file_is_explained_and_left_alone(root, project, text, words):
    save(root, text)
    with pytest.raises(InputError, match=words):
        add_question(project, TrackedQuestion(question="New?", every="day"))
    assert (root / FILE).read_text() == text
    assert [check.status for check in recent_checks(project, project.now())] == ["failed"]


def check(status, day=31, **more):
    return Check(question="Why?", at=datetime(2026, 1, day, 23, 59, tzinfo=UTC), status=status, **more)


def test_a_question_is_due_after_its_interval_or_at_once_if_it_could_not_be_checked():
    state = TrackState(checks=[check("unchanged", 15)])
    assert [state.due_on(every) for every in ("day", "week", "month")] == [
        date(2026, 1, 16),
        date(2026, 1, 22),
        date(2026, 2, 15),
    ]
    for status in ("unchecked", "deferred", "failed"):
        assert TrackState(checks=[check("unchanged", 15), check(status)]).due_on("month") is None
    assert TrackState(checks=[check("failed", cost_usd=1)]).due_on("day") == date(2026, 2, 1)


@pytest.mark.parametrize("retyped", ["Is the café’s door open?", "Is the cafe\u0301's door open?"])
def test_a_question_keeps_its_history_when_an_editor_changes_its_typography(project, retyped):
    tracked, state = daily("Is the café's door open?"), TrackState(checks=[check("first")])
    write_state(project, tracked, state)
    assert read_state(project, daily(retyped)) == state
    assert find_question([daily(retyped)], "café's").question == retyped


def test_a_history_that_is_stored_under_the_literal_id_is_found(root, project):
    folder = root / "reports" / "meta" / "tracked"
    folder.mkdir(parents=True)
    (folder / "what-s-new-14dee322.json").write_text('{"report": "reports/new.md"}')
    assert read_state(project, daily("What’s new?")).report == "reports/new.md"


def test_each_change_has_a_line_of_its_own_and_the_rest_are_counted():
    change = AnswerChange(before=ChangeQuote(text="N = 3", source="a"), after=ChangeQuote(text="N = 5", source="a"))
    said = "“N = 3” is now “N = 5”."
    lines = check("changed", changes=[change] * 5, message="It is partial.").lines
    assert lines == [f"Changed: {said}", said, said, "And 2 more changes.", "It is partial."]


def test_the_digest_gets_changes_first_and_a_later_check_does_not_hide_one(project):
    for question, checks in {"A?": [check("unchanged")], "B?": [check("changed", 30), check("unchanged")]}.items():
        add_question(project, tracked := TrackedQuestion(question=question, every="day"))
        write_state(project, tracked, TrackState(checks=checks))
    since = datetime(2026, 1, 30, tzinfo=UTC)
    assert [each.status for each in recent_checks(project, since)] == ["changed", "unchanged"]
