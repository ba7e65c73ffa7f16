"""The lead cites code by its file and lines, and gets evidence only for lines that were read."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.engine.citing import CitedIds
from nightdesk.engine.manuscript import read_manuscript
from nightdesk.evidence.sources import Locator, Passage
from tests.engine.replies import after_reading, last_call, script


def passage(source, start, end):
    text = "\n".join("" if number % 10 == 0 else f"line_{number}()" for number in range(start, end + 1))
    return Passage(locator=Locator(kind="code", source=source, content_hash="1", start=start, end=end), text=text)


READ = [
    passage("net/pool.py", 1, 9),
    passage("net/pool.py", 3, 4),
    passage("net/pool.py", 11, 25),
    passage("net/util.py", 1, 5),
    passage("db/util.py", 4, 9),
    passage("util.py", 8, 9),
]


def cited(mark):
    """The places that a statement with this mark shows, and all that it cites."""
    citations = CitedIds(READ, {}, [])
    [written] = read_manuscript(f"It is so {mark}.")
    claim = citations.claim(written.wording, written.shape)
    labels = {id: each.locator.label for id, each in citations.evidence.items()}
    return [labels[id] for id in claim.placed_ids], [labels.get(id) for id in claim.cites]


@pytest.mark.parametrize(
    ("mark", "place"),
    [
        ("[pool.py:3]", "net/pool.py:3"),
        ("[net/pool.py:2-5]", "net/pool.py:2-5"),
        ("[pool.py:12–14]", "net/pool.py:12-14"),
        ("[pool.py:20-99]", "net/pool.py:21-25"),
        ("[util.py:2]", "net/util.py:2"),
        ("[util.py:8]", "util.py:8"),
        ("[db/util.py:4]", "db/util.py:4"),
    ],
)
def test_lines_are_found_by_as_much_of_their_path_as_tells_the_file(mark, place):
    assert cited(mark) == ([place], [place])


def test_lines_of_several_passages_cite_them_all_and_show_the_longest():
    assert cited("[pool.py:8-14]") == (["net/pool.py:11-14"], ["net/pool.py:11-14", "net/pool.py:8-9"])


@pytest.mark.parametrize("mark", ["[pool.py:30]", "[pool.py:10]", "[ool.py:3]", "[other.py:3]", "[util.py:4]"])
def test_lines_that_were_not_read_or_could_be_in_two_files_are_no_evidence(mark):
    assert cited(mark) == ([], [None])


@pytest.mark.parametrize("text", ["At [10:30] it is so.", "Take `rows[start:10]`.", "Take rows[i:10]."])
def test_a_time_or_a_slice_is_no_citation(text):
    [written] = read_manuscript(text)
    assert (written.wording.text, written.wording.cites) == (text, [])


def test_an_address_in_parentheses_stays_in_the_text():
    [written] = read_manuscript("It listens (localhost:8080) by default (pool.py:3).")
    claim = CitedIds(READ, {}, []).claim(written.wording, written.shape)
    assert (claim.wording, len(claim.cites)) == ("It listens (localhost:8080) by default.", 1)


def test_a_file_that_is_named_like_a_mark_is_only_a_file():
    [written] = read_manuscript("It is so [inference.py:3][report/excerpt.py:4].")
    assert (written.shape.kind, written.wording.inference) == ("text", False)
    assert written.wording.cites == ["inference.py:3", "report/excerpt.py:4"]


@given(st.integers(0, 30), st.integers(0, 30))
def test_the_evidence_is_the_lines_asked_for_that_were_read_and_no_others(first, last):
    citations = CitedIds(READ, {}, [])
    [written] = read_manuscript(f"It is so [pool.py:{first}-{last}].")
    citations.claim(written.wording, written.shape)
    quoted = [line for each in citations.evidence.values() for line in each.quote.split()]
    asked = range(min(first, last), max(first, last) + 1)
    assert sorted(quoted) == sorted(f"line_{number}()" for number in asked if number <= 25 and number % 10)


def test_the_lead_sees_numbered_lines_and_cites_them(ask, model):
    text = "It tries 3 times [payments.py:6].\n\nIt is quick [payments.py:600]."
    script(model, write=after_reading("shop/payments.py", text))
    done = ask.code("How does charge_card work?")
    assert "\n6     for attempt in range(3):\n" in last_call(model, "write").text
    assert "\n    for attempt in range(3):\n" in last_call(model, "gather").text
    assert "It tries 3 times ([payments.py:6])." in done.body
    assert [each.text for each in done.record.rejected] == ["It is quick."]
