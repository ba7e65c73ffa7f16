"""An editor makes one answer of two drafts. It is checked like any draft, and if there is none the first stands."""

from decimal import Decimal

import pytest

from tests.engine.replies import first_id, id_with, last_call, markdown, script
from tests.support.model import Say, use_tools

CARDS = "How does charge_card work?"


def draft(call):
    return markdown(f"This is the draft [{first_id(call)}].")


def test_the_edited_text_is_what_is_checked_and_published(ask, model):
    def edit(call):
        return markdown(f"This is better [{first_id(call)}].\n\nIt is 37% faster.", notes="A private remark.")

    script(model, write=draft, edit=edit)
    done = ask.code()
    assert "This is better" in done.body and "the draft" not in done.body
    assert "37%" not in done.report and "private remark" not in done.report
    assert [each.text for each in done.record.rejected] == ["It is 37% faster."]


@pytest.mark.parametrize("step", ["write again", "edit"])
def test_a_later_request_starts_as_the_first_writers_did_so_that_it_is_read_from_the_cache(ask, model, step):
    script(model, write=lambda call: use_tools(("grep", {"pattern": "stock"})) if call.turn == 1 else draft(call))
    ask.code()
    first, later = last_call(model, "write").body, last_call(model, step).body
    assert later["messages"][:-1] == first["messages"] and later["messages"][-1]["role"] == "user"
    assert all(later[key] == first[key] for key in ("model", "system", "tools", "output_config", "cache_control"))


def test_the_second_writer_does_not_see_the_first_draft_and_the_editor_sees_both(ask, model):
    script(model, write=draft, write_again=lambda call: markdown("Another view."))
    ask.code()
    assert "This is the draft" not in last_call(model, "write again").text
    assert [text[:13] for text in last_call(model, "edit").drafts] == ["This is the d", "Another view."]


def test_the_editor_can_cite_the_quotes_of_both_writers(ask, model):
    def quoting(text, quote):
        return lambda call: markdown(
            text, quotes=[{"id": "q1", "passage": id_with(call, "passage", "range(3)"), "quote": quote}]
        )

    script(
        model,
        write=quoting("It tries 3 times [q1].", "for attempt in range(3):"),
        write_again=quoting("It raises `RuntimeError` [q1].\n\n```python\nrows[q1]\n```", "raise RuntimeError"),
        edit=lambda call: markdown("\n\n".join(call.drafts)),
    )
    body = ask.code(CARDS).body
    assert "It tries 3 times ([payments.py:6]).\n\nIt raises `RuntimeError` ([payments.py:9])." in body
    assert "rows[q1]" in body


@pytest.mark.parametrize(("first", "second", "most"), [(400, 600, 440), (600, 200, 220), (880, 880, 900)])
def test_the_editor_is_held_to_the_shorter_drafts_prose_and_the_runs_limit(ask, model, first, second, most):
    def writing(words):
        return lambda call: markdown(f"{'word ' * words}[{first_id(call)}].\n\n```python\n" + "work()\n" * 40 + "```")

    script(model, write=writing(first), write_again=writing(second))
    ask.code()
    assert f"in at most {most} words" in last_call(model, "edit").text
    assert ("write again" in model.steps()) == (first <= 750)


def test_a_draft_without_spaces_is_not_taken_for_a_few_words(ask, model):
    def write(call):
        return markdown(f"{'注文' * 300} [{first_id(call)}]")

    script(model, write=write, write_again=write)
    ask.code()
    assert "in at most 330 words" in last_call(model, "edit").text


def test_a_quick_answer_has_one_draft_which_is_cached_for_its_editor(ask, model, docs):
    ask.web("How long may a customer take to return an item?", "quick", budget=Decimal("0.1"))
    assert model.steps() == ["gather", "write", "edit", "judge"]
    assert "tools" not in last_call(model, "write").body and last_call(model, "write").body["cache_control"]


def test_the_editor_goes_on_with_one_draft_if_the_second_is_useless(ask, model):
    script(model, write=draft, write_again=lambda call: Say("No."))
    assert "not edited" not in ask.code().report
    assert len(last_call(model, "edit").drafts) == 1


@pytest.mark.parametrize("bad", [Say([], "refusal"), Say("No."), Say('{"notes": "', "max_tokens")], ids=str)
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
