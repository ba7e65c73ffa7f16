import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.documents.extract import extract
from nightdesk.web.extractive.selection import select
from nightdesk.web.extractive.topic import Topic
from nightdesk.web.modes import MODES
from nightdesk.web.sources.collection import Collection
from nightdesk.web.sources.framing import asks_for_overview, urls_in, without_framing
from tests.support.web import PAGES
from tests.web.documents import QUESTION, many_pages


def brief(question, documents=PAGES, mode="standard"):
    collection = Collection()
    for name, text in documents.items():
        collection.add(name, extract(text.encode(), name=name))
    question = without_framing(question)
    ranked = collection.best(question, 30, sources=30)
    return select(Topic.of(question, collection), ranked, MODES[mode])


def sources(selection):
    return [passage.locator.source for passage in selection.passages]


def test_a_comparison_is_answered_for_both_sides_and_nothing_is_said_twice():
    selection = brief(QUESTION, PAGES | {"/copy": PAGES["/duckdb-concurrency"].replace("handles", "manages")})
    text = " ".join(passage.text for passage in selection.passages)
    assert "only one writer at a time" in text
    assert text.count("optimistic multi-version") == 1
    assert ("bread" in text, selection.shortfalls) == (False, [])


@pytest.mark.parametrize(
    ("question", "one", "other"),
    [
        ("How long are logs retained?", "Logs are retained for 90 days.", "Logs are retained for 30 days."),
        ("What does a ticket cost?", "A ticket costs $12 on board.", "The cost of a ticket is $9.50."),
        ("Does coffee raise blood pressure?", "Coffee raises blood pressure.", "Coffee does not raise blood pressure."),
    ],
)
def test_sources_that_disagree_are_both_shown(question, one, other):
    selection = brief(question, {"a.md": one, "b.md": other}, "quick")
    assert {passage.text for passage in [*selection.passages, selection.contrary]} == {one, other}
    assert all(words in selection.shortfalls[0] for words in ("disagree", one[:-1], other[:-1]))


def test_a_lone_dissenter_is_shown_however_many_agree():
    documents = {f"{n}.md": f"Customer logs are retained for 90 days, says team {'abcdefgh'[n]}x." for n in range(8)}
    selection = brief(
        "How long are customer logs retained?", documents | {"z.md": "Customer logs are kept for 30 days."}, "quick"
    )
    assert selection.contrary.locator.source == "z.md"


@pytest.mark.parametrize(
    "other",
    ["Logs are retained for 1,000 days by law.", "Logs are retained on 3 servers.", "Invoices are due in 30 days."],
)
def test_the_same_figure_or_a_figure_for_something_else_is_no_disagreement(other):
    selection = brief("How long are logs retained?", {"a.md": "Logs are retained for 1000 days.", "b.md": other})
    assert (selection.contrary, selection.shortfalls) == (None, [])


@pytest.mark.parametrize(
    "question",
    ["What is the boiling point of tungsten?", "Why?", "How do I fold a database?", "Summarise the French Revolution"],
)
def test_sources_about_something_else_give_nothing(question):
    assert brief(question).passages == []


def test_function_words_of_another_language_are_no_match():
    text = "Quel que soit le temps, le musée de la ville est ouvert."
    assert brief("Quel est le prix de la piscine ?", {"a.md": text}).passages == []


@pytest.mark.parametrize(
    ("question", "missing"),
    [
        ("How does Cassandra handle concurrent writes?", "Cassandra"),
        ("What is the busy timeout of old modems?", "modems"),
    ],
)
def test_passages_that_lack_a_name_or_much_of_the_question_are_said_to(question, missing):
    (shortfall,) = brief(question).shortfalls
    assert "may not answer" in shortfall
    assert missing in shortfall


NOTES = {
    "standup.md": "# Standup\n\n- Priya owns the migration\n- Cutover is on 14 April\n",
    "bread.md": "---\ntags: baking\n---\nFeed the starter twice a day with flour and water\n",
    "vpn.md": "To reset your password:\n\n1. Open the portal\n2. Approve the push\n",
    "backups.md": "We chose restic because it writes to S3.\n\nEach environment is restored once a month.",
}


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("When is the cutover?", ["standup.md"]),
        ("How often do I feed the starter? Thanks!", ["bread.md"]),
        ("How do I reset my password?", ["vpn.md"]),
        ("Why did we pick restic?", ["backups.md"]),
        ("What do my notes say about restic?", ["backups.md"]),
        ("Please give me an overview of restic", ["backups.md"]),
    ],
)
def test_everyday_questions_about_jotted_notes(question, expected):
    assert sources(brief(question, NOTES, "quick")) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Summarise this", True),
        ("Can you summarize these notes in 3 sentences, please?", True),
        ("TL;DR", True),
        ("What are the key points?", True),
        ("What is this paper about?", True),
        ("Summarise plan.md.", True),
        ("What does https://example.org/a say?", True),
        ("Summarise the leave policy", False),
        ("What is the GIL about?", False),
        ("Summary statistics", False),
        ("Why?", False),
    ],
)
def test_an_overview_is_asked_for_only_by_a_question_with_no_subject(question, expected):
    assert asks_for_overview(question, ["notes/plan.md"]) == expected


def test_an_address_in_a_question_keeps_its_own_brackets():
    question = "See https://a.test/Go_(game), or this (https://a.test/b)."
    assert urls_in(question) == ["https://a.test/Go_(game)", "https://a.test/b"]


def test_a_question_in_chinese():
    documents = {"a.md": "今天天气很好。\n\n数据库的并发写入需要先获得文件锁，同一时间只有一个写入者。"}
    assert sources(brief("请问数据库如何处理并发写入？", documents | {"b.md": "订单第二天发出。"}, "quick")) == ["a.md"]


def test_deeper_modes_quote_more():
    counts = [len(brief("write locks", many_pages(25), name).passages) for name in MODES]
    assert counts == [mode.excerpts for mode in MODES.values()]


@given(st.text("lock Write.?()#`|-\n并9$", max_size=40), st.text("lock Write.?()#`|-\n并。9$", max_size=300))
def test_any_question_about_any_text_gives_only_verbatim_passages(question, text):
    documents = {"a.md": f"The lock is taken to write. {text}", "b.md": f"No lock. {text[::-1]}"}
    for passage in brief(f"lock {question}", documents).passages:
        assert passage.text.split("\n")[-1] in documents[passage.locator.source]
