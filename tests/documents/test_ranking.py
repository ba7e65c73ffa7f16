import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.documents.ranking import rank, sentences
from nightdesk.evidence.sources import Locator, Passage


def passage(text, title=None):
    return Passage(locator=Locator(kind="file", source="a.md", content_hash="", title=title), text=text)


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("How are writes locked?", "A writer takes a lock before writing.", "How are you?"),
        ("数据库的并发写入", "SQLite不支持并发写入。", "今天天气很好。"),
        ("ロックの仕組み", "書き込みはロックを取ります。", "今日は晴れです。"),
        ("cafe prices", "Every café has its own.", "Nothing here."),
        ("C++ modules", "C++ has them since 2020.", "C has none."),
        ("3.11", "New in 3.11.", "Chapter 3, page 11."),
    ],
)
def test_only_what_shares_a_term_ranks(query, right, wrong):
    [found] = rank(query, [passage(wrong), passage(right)])
    assert found.text == right
    assert found.score > 0


def test_a_matching_title_and_words_in_order_count_extra():
    assert rank("event loop", [passage("loop, then event"), passage("an event loop")])[0].text == "an event loop"
    assert rank("locks", [passage("Locks are slow."), passage("They are slow.", "Locks")], 1)[0].locator.title


def test_nothing_ranks_for_stop_words_or_among_no_passages():
    assert rank("what is it?", [passage("it is what it is")]) == rank("locks", []) == rank("a", [passage("")]) == []


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. J. Smith et al. use v3.11, e.g. in the U.S. Navy.", "It works!", "os.walk() is slow."],
        ['He said "no."', "Then he left.[12]", "A line\nthat wraps."],
        ["并发写入不行。", "读取可以！"],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


def test_blank_lines_and_list_items_end_sentences():
    assert sentences("Title\n\nSteps:\n1. Mix it\n- Bake it") == ["Title", "Steps:", "1. Mix it", "- Bake it"]


@given(st.text(alphabet='aB1 .!\n。-"[]', max_size=80))
def test_sentences_lose_nothing_and_are_verbatim(text):
    found = sentences(text)
    assert all(sentence in text for sentence in found)
    assert "".join("".join(found).split()) == "".join(text.split())
