"""An editor revises the draft. The result is checked like any draft, and if there is none the draft stands."""

from decimal import Decimal

import pytest

from nightdesk.code.job import TIERS
from tests.engine.replies import after_reading, first_id, id_with, last_call, markdown, script
from tests.support.model import Say

CARDS = "How does charge_card work?"


def draft(call):
    return markdown(f"This is the draft [{first_id(call)}].")


def test_the_edited_text_is_what_is_checked_and_published(ask, model):
    def edit(call):
        return markdown(f"This is better [{first_id(call)}].\n\nIt is 37% faster.")

    script(model, write=draft, edit=edit)
    done = ask.code()
    assert "This is better" in done.body and "the draft" not in done.body
    assert "37%" not in done.report
    assert [each.text for each in done.record.rejected] == ["It is 37% faster."]


def test_the_editor_is_asked_afresh_and_shown_first_what_the_draft_cites(ask, model):
    script(model, write=after_reading("shop/payments.py", "It tries 3 times [payments.py:6]."))
    ask.code()
    editing = last_call(model, "edit")
    assert (len(editing.body["messages"]), "tools" in editing.body) == (1, False)
    assert "for attempt in range(3)" in next(iter(editing.tagged("passage").values()))


def test_the_editor_can_cite_the_writers_quotes_and_other_lines(ask, model):
    def write(call):
        quote = {"id": "q1", "passage": id_with(call, "passage", "range(3)"), "quote": "range(3)"}
        return markdown("It tries 3 times [q1].", quotes=[quote])

    more = "It raises `RuntimeError` [payments.py:9].\n\n```python\nrows[q1]\n```"
    script(model, write=write, edit=lambda call: markdown(f"{call.draft}\n\n{more}"))
    body = ask.code(CARDS).body
    assert last_call(model, "edit").tagged("evidence")["q1"] == "range(3)"
    assert "It tries 3 times ([payments.py:6]).\n\nIt raises `RuntimeError` ([payments.py:9])." in body
    assert "rows[q1]" in body


@pytest.mark.parametrize("is_edited", [True, False])
def test_hidden_marks_are_asked_for_only_if_no_editor_follows(ask, model, monkeypatch, is_edited):
    monkeypatch.setitem(TIERS["simple"], "edited", is_edited)
    ask.code(CARDS)
    assert [call.step for call in model.calls if "[calc " in call.text] == ([] if is_edited else ["write"])


@pytest.mark.parametrize(
    ("words", "is_edited", "is_told"), [(300, True, True), (900, True, False), (900, False, True), (3500, True, True)]
)
def test_a_writer_is_not_told_of_a_roomy_limit_on_an_answer(ask, model, monkeypatch, words, is_edited, is_told):
    monkeypatch.setitem(TIERS, "simple", TIERS["simple"] | {"words": words, "edited": is_edited})
    ask.code(CARDS)
    assert (f"up to {words} words" in last_call(model, "write").text) == is_told


@pytest.mark.parametrize("bad", [Say([], "refusal"), Say("No."), Say('{"report": "', "max_tokens")], ids=str)
def test_the_draft_stands_if_the_editors_reply_is_useless(ask, model, bad):
    script(model, write=draft, edit=lambda call: bad)
    done = ask.code()
    assert done.result.status == "complete" and "This is the draft" in done.body
    assert "not edited: the editor gave no usable reply" in done.report


def test_the_draft_stands_if_the_editor_returns_no_text(ask, model):
    script(model, write=draft, edit=lambda call: markdown(" "))
    assert "This is the draft" in ask.code().body


def test_short_of_money_the_editor_is_given_up_and_the_judge_is_not(ask, model):
    model.bill_at_max_tokens = True
    done = ask.code(budget=Decimal("0.10"))
    assert model.steps()[-2:] == ["write", "judge"]
    assert "not edited: too little money was left" in done.report
