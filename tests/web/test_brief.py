import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.documents.extract import extract
from nightdesk.web.extractive.facets import facets
from nightdesk.web.extractive.quotations import Topic
from nightdesk.web.extractive.selection import Selection
from nightdesk.web.modes import MODES
from nightdesk.web.sources.collection import Collection
from nightdesk.web.sources.framing import asks_for_overview, urls_in
from tests.support.web import PAGES
from tests.web.documents import QUESTION, many_pages


def brief(question, documents=PAGES, mode="standard"):
    collection = Collection()
    for name, text in documents.items():
        collection.add(name, extract(text.encode(), name=name))
    rankings = [
        Topic(facet, collection.matches(facet.text, 120, sources=20)).quotations() for facet in facets(question)
    ]
    return {name: [each.text for each in found] for name, found in Selection(rankings, MODES[mode]).sections().items()}


def everything(sections):
    return [text for texts in sections.values() for text in texts]


def test_the_modes_reserve_what_the_queue_promises():
    assert [str(mode.reserved) for mode in MODES.values()] == ["0.14", "0.47", "1.42"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Is tea better or worse?", ["Is tea better or worse?"]),
        ("Who makes salt and pepper?", ["Who makes salt and pepper?"]),
        ("Rust vs Go for servers", ["Rust for servers", "Go for servers"]),
        ("What is the GIL and when is it released?", ["What is the GIL", "when is it released? (GIL)"]),
    ],
)
def test_facets(question, expected):
    assert [facet.text for facet in facets(question)] == expected


def test_a_comparison_is_answered_for_both_sides_and_nothing_is_said_twice():
    sections = brief(QUESTION, PAGES | {"/copy": PAGES["/duckdb-concurrency"].replace("handles", "manages")})
    summary = " ".join(sections["Summary"])
    assert "only one writer at a time" in summary
    assert summary.count("optimistic multi-version") == 1
    assert len(everything(sections)) == len(set(everything(sections)))
    assert [text[:26] for text in sections["Contrary evidence"]] == ["Contrary to popular belief"]
    assert [text[:12] for text in sections["Recommendations"]] == ["We recommend"]
    assert not any("bread" in text or "virtual machine" in text for text in everything(sections))


def test_a_denial_by_another_source_is_contrary_and_a_mere_however_is_not():
    documents = {
        "a.md": "Coffee raises blood pressure in healthy adults over the long term.\n\n"
        "Coffee raises blood pressure for hours. However, tea is cheaper to make.",
        "b.md": "In healthy adults, coffee does not raise long term blood pressure.",
    }
    sections = brief("Does coffee raise blood pressure?", documents)
    assert len(sections["Contrary evidence"]) == 1
    assert "healthy adults" in sections["Contrary evidence"][0]


def test_only_whole_sentences_are_quoted_with_the_one_they_lean_on():
    filler = "Other matters are dealt with at some length in the remainder of the present handbook. " * 4
    text = f"Lock timeout\n\nSubscribe to our lock timeout newsletter.\n\nWhat is the lock timeout?\n\n{filler}"
    text += "A busy database makes writers wait. This ends at the lock timeout."
    assert everything(brief("How long is the lock timeout?", {"a.md": text}, "quick")) == [
        "A busy database makes writers wait. This ends at the lock timeout."
    ]


@pytest.mark.parametrize(
    "question",
    [
        "What is the boiling point of tungsten?",
        "How does Cassandra handle concurrent writes?",
        "What is the busy timeout of modems?",
        "Why?",
        "How do I fold a database?",
        "Summarise the French Revolution",
    ],
)
def test_sources_that_only_share_some_words_give_nothing(question):
    assert everything(brief(question)) == []


def test_a_source_may_use_a_shorter_name_for_the_subject():
    text = "Python interns small integers so that arithmetic allocates less."
    assert everything(brief("Why does CPython intern small integers?", {"a.md": text}, "quick")) == [text]


NOTES = {
    "standup.md": "# Standup\n\n- Priya owns the migration\n- Cutover is on 14 April\n",
    "bread.md": "---\ntags: baking\n---\nFeed the starter twice a day with flour and water\n",
    "vpn.md": "To reset your password:\n\n1. Open the portal\n2. Approve the push\n",
    "backups.md": "We chose restic because it writes to S3.\n\nEach environment is restored once a month.",
}


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("When is the cutover?", "- Priya owns the migration\n- Cutover is on 14 April"),
        ("How often do I feed the starter? Thanks!", "Feed the starter twice a day with flour and water"),
        ("How do I reset my password?", NOTES["vpn.md"].strip()),
        ("Why did we pick restic?", "We chose restic because it writes to S3."),
        ("What do my notes say about restic?", "We chose restic because it writes to S3."),
        ("Please give me an overview of restic", "We chose restic because it writes to S3."),
        ("When is an enviroment restored?", "Each environment is restored once a month."),
        ("How often do I feed my cat?", None),
        ("How do I reset my router?", None),
    ],
)
def test_everyday_questions_about_jotted_notes(question, expected):
    assert everything(brief(question, NOTES, "quick")) == ([expected] if expected else [])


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
    assert everything(brief("数据库如何处理并发写入？", documents, "quick")) == [documents["a.md"].split("\n")[-1]]


def test_deeper_modes_quote_more_within_their_words():
    briefs = {name: " ".join(everything(brief("write locks", many_pages(25), name))).split() for name in MODES}
    assert 0 < len(briefs["quick"]) < len(briefs["standard"]) < len(briefs["deep"])
    assert all(len(briefs[name]) <= mode.words for name, mode in MODES.items())


@given(st.text("lock Write.?()#`|-\n并", max_size=40), st.text("lock Write.?()#`|-\n并。", max_size=300))
def test_whatever_is_quoted_is_verbatim(question, text):
    text = f"The lock is taken to write. {text}"
    assert all(quoted in text for quoted in everything(brief(f"lock {question}", {"a.md": text})))
