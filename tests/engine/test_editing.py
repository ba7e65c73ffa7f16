"""An editor revises the draft. The result is checked like any draft, and if there is none the draft stands."""

from decimal import Decimal

import pytest

from nightdesk.code.job import TIERS
from tests.engine.replies import first_id, id_with, last_call, markdown, script
from tests.support.model import Say, use_tools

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


def test_the_editors_request_starts_as_the_writers_did_so_that_it_is_read_from_the_cache(ask, model):
    script(model, write=lambda call: use_tools(("grep", {"pattern": "stock"})) if call.turn == 1 else draft(call))
    ask.code()
    first, later = last_call(model, "write").body, last_call(model, "edit").body
    assert later["messages"][:-1] == first["messages"] and later["messages"][-1]["role"] == "user"
    assert all(later[key] == first[key] for key in ("model", "system", "tools", "output_config", "cache_control"))


def test_the_editor_can_cite_the_writers_quotes_and_its_own(ask, model):
    def quote(call, id, words):
        return [{"id": id, "passage": id_with(call, "passage", "range(3)"), "quote": words}]

    def edit(call):
        text = f"{call.draft}\n\nIt raises `RuntimeError` [q2].\n\n```python\nrows[q1]\n```"
        return markdown(text, quotes=quote(call, "q2", "raise RuntimeError"))

    script(
        model, write=lambda call: markdown("It tries 3 times [q1].", quotes=quote(call, "q1", "range(3)")), edit=edit
    )
    body = ask.code(CARDS).body
    assert "It tries 3 times ([payments.py:6]).\n\nIt raises `RuntimeError` ([payments.py:9])." in body
    assert "rows[q1]" in body


@pytest.mark.parametrize("is_edited", [True, False])
def test_only_whoever_writes_last_is_asked_for_the_hidden_marks(ask, model, monkeypatch, is_edited):
    monkeypatch.setitem(TIERS["simple"], "edited", is_edited)
    ask.code(CARDS)
    asked = [call.step for call in model.calls if call.wants_markdown and "[calc " in call.text]
    assert asked == ["edit" if is_edited else "write"]


def test_a_draft_without_tools_is_still_cached_for_its_editor(ask, model, docs):
    ask.web("How long may a customer take to return an item?", "quick", budget=Decimal("0.1"))
    assert model.steps() == ["gather", "write", "edit", "judge"]
    assert "tools" not in last_call(model, "write").body and last_call(model, "write").body["cache_control"]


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
    done = ask.code(budget=Decimal("0.12"))
    assert model.steps()[-2:] == ["write", "judge"]
    assert "not edited: too little money was left" in done.report
