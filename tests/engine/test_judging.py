"""What is false is sent back once and then removed, and the status describes what is left."""

import pytest

from tests.engine.replies import (
    after_reading,
    finding,
    first_id,
    gathered,
    id_with,
    last_call,
    number_of,
    rejecting,
    report,
    script,
    section,
)
from tests.support import model as usual
from tests.support.model import Say, block

CARDS = "How does charge_card work?"
RETURNS = "How long may a customer take to return an item?"


def test_headings_captions_and_rows_are_judged_with_the_question(ask, model):
    def write(call):
        id = first_id(call)
        table = [block("Part | Job", kind="columns"), block("Orders | FALSE", id, kind="row")]
        blocks = [block("FALSE subheading", kind="heading"), block("It stands.", id), *table]
        caption = block("FALSE caption", id, kind="excerpt")
        return {"sections": [section("", block("Yes.", id)), section("FALSE section", *blocks, caption)]}

    script(model, write=write, judge=rejecting("FALSE"))
    done = ask.code()
    assert "FALSE" not in done.report and "Part |" not in done.report and "\nIt stands.\n" in done.body
    assert done.result.claims.model_dump() == {"kept": 2, "removed": 4}
    assert "<question>How does placing an order work?</question>" in last_call(model, "judge").text


def test_what_goes_on_from_a_removed_statement_takes_its_place(ask, model):
    def write(call):
        id = first_id(call)
        first = [block("It stands.", id, kind="bullet"), block("So wait.", kind="more", inference=True)]
        return report(*first, block("FALSE.", id, kind="bullet"), block("Be brief.", kind="more", inference=True))

    script(model, write=write, judge=rejecting("FALSE"))
    assert "\n  So wait.\n- Be brief.\n" in ask.code().report


def test_quick_mode_is_judged_too(ask, model, docs):
    def write(call):
        id = id_with(call, "evidence", "30 days")
        return report(block("Within 30 days.", id), block("The refund is never paid to the same card.", id))

    script(model, write=write, judge=rejecting("never"))
    assert "never" not in ask.web(RETURNS, "quick").report
    assert 'doubt="' in next(call for call in model.calls if call.step == "judge").text


def test_a_doubt_sends_a_claim_back_but_only_removes_it_when_there_is_no_judge(ask, model, docs):
    def write(call):
        id = id_with(call, "evidence", "30 days")
        return report(block("Within 30 days.", id), block("The refund is never paid to the same card.", id))

    script(model, write=write)
    assert "never" in ask.web(RETURNS, "quick").body
    assert 'says "never"' in last_call(model, "mend").text
    script(model, write=write, judge=lambda call: Say("No."))
    assert "never" not in ask.web(RETURNS, "quick", fresh=True).body


def test_the_writer_is_shown_the_passage_with_a_name_that_is_objected_to(ask, model):
    def write(call):
        return report(block("It is so, by `charge_card` and `RuntimeError`.", id_with(call, "evidence", "reserve")))

    script(model, write=write)
    ask.code()
    mending = next(call for call in model.calls if call.step == "mend")
    assert any("raise RuntimeError" in text for text in mending.tagged("passage").values())


def test_a_repair_is_checked_and_judged_again(ask, model):
    def mend(call):
        texts = ["It is mended.", "It takes 778 steps.", "It is overstated."]
        return {"claims": [{"claim": n, "text": text, "cites": [first_id(call)]} for n, text in enumerate(texts, 1)]}

    def write(call):
        return report(*(block(f"It takes 77{n} steps.", first_id(call)) for n in range(3)))

    script(model, write=write, mend=mend, judge=rejecting("overstated"))
    done = ask.code()
    assert "It is mended (" in done.report and "778" not in done.report and "overstated" not in done.report
    assert done.result.claims.model_dump() == {"kept": 1, "removed": 2}
    assert "770" in last_call(model, "mend").text.partition("Sent back because")[2]


def test_a_writer_who_cited_the_wrong_quote_is_offered_the_one_that_shows_it(ask, model):
    def gather(call):
        passage = id_with(call, "passage", "range(3)")
        return gathered(finding("It loops.", passage, "range(3)"), finding("It ends.", passage, "raise RuntimeError"))

    def write(call):
        return report(block("It will raise, which is overstated.", id_with(call, "evidence", "range(3)")))

    script(model, gather=gather, write=write, judge=rejecting("overstated"))
    ask.code(CARDS)
    assert id_with(last_call(model, "mend"), "evidence", "raise RuntimeError")


@pytest.mark.parametrize("text", ["This is version 4.7.1.", "This is Till 12.", "## In 4.7.1\n\nWait."])
def test_code_cites_a_version_that_was_read_and_the_judge_sees_where(ask, model, root, cli, text):
    (root / "NOTES.txt").write_text("Till 12 is also called 4.7.1.\n")
    script(model, write=after_reading("NOTES.txt", f"It charges [{{id}}].\n\n{text}\n\nIt was 4.7.2 or Till 13."))
    done = ask.code(CARDS)
    assert text in done.body and "NOTES.txt" not in done.body
    assert id_with(last_call(model, "judge"), "evidence", "also called") in done.record.claims[1].cites
    assert [each.text for each in done.record.rejected] == ["It was 4.7.2 or Till 13."]
    assert cli("verify").code == 0


def test_a_writer_who_did_not_cite_a_figure_is_offered_the_passage_that_has_it(ask, model, root):
    def mend(call):
        return {"claims": [{"claim": 2, "text": "It takes 63.8 ms.", "cites": [id_with(call, "passage", "63.8")]}]}

    (root / "NOTES.txt").write_text("It takes 63.8 ms.\n")
    script(model, write=after_reading("NOTES.txt", "It charges [{id}].\n\nIt takes 63.8 ms."), mend=mend)
    assert "It takes 63.8 ms ([NOTES.txt:1])." in ask.code(CARDS).body


def test_a_writer_whose_claim_the_judge_rejects_is_offered_the_passage_most_like_it(ask, model, root):
    (root / "NOTES.txt").write_text("Receipts are printed on yellow paper.\n")
    text = "It charges [{id}].\n\nA receipt is on yellow paper [{id}]."
    script(model, write=after_reading("NOTES.txt", text), judge=rejecting("yellow"))
    ask.code(CARDS)
    assert id_with(last_call(model, "mend"), "passage", "yellow paper")


def test_a_fact_with_an_example_of_the_writers_own_stays_a_fact(ask, model):
    def mend(call):
        return {"claims": [{"claim": 1, "text": text, "cites": [first_id(call)], "examples": ["my_card"]}]}

    text = "The source says something of `my_card`."
    script(model, write=lambda call: report(block(text, first_id(call))), mend=mend)
    [claim] = ask.code(CARDS).record.claims
    assert (claim.wording, claim.basis) == (text, "quote")
    assert 'examples="my_card"' in last_call(model, "judge").text


def test_a_misquoting_writer_is_shown_the_passage_and_quotes_again(ask, model):
    def quote(call, words):
        return [{"id": "q1", "passage": id_with(call, "passage", "range(3)"), "quote": words}]

    script(
        model,
        write=lambda call: report(block("It raises [q1]."), quotes=quote(call, "raise ValueError")),
        mend=lambda call: {
            "quotes": quote(call, "raise RuntimeError"),
            "claims": [{"claim": 1, "text": "It raises [q1]."}],
        },
    )
    done = ask.code(CARDS)
    assert "its quote q1 is not in the passage" in last_call(model, "mend").text
    assert "It raises ([payments.py:9])." in done.body and done.result.status == "complete"


def test_a_statement_that_passed_survives_a_bad_rewording(ask, model):
    script(
        model,
        write=lambda call: report(block("It stands.", first_id(call)), block("It takes 770 steps.", first_id(call))),
        mend=lambda call: {"claims": [{"claim": 1, "text": "It stands 771 times.", "cites": [first_id(call)]}]},
    )
    assert "It stands ([orders.py:10])." in ask.code().body


def test_a_reader_is_told_why_a_finding_failed_and_mends_it(ask, model):
    def gather(call):
        id = id_with(call, "passage", "range(3)")
        if call.turn == 1:
            return gathered(finding("It tries 7 times.", id, "range(3)"), finding("It gives up.", id, "give up"))
        assert "7" in call.text.partition("Failed because")[2]
        return gathered(finding("It tries 3 times.", id, "range(3)"), {"claim": "", "quotes": []})

    script(model, gather=gather)
    record = ask.code(CARDS).record
    assert [each.text for each in record.findings] == ["It tries 3 times."]
    assert [each.text for each in record.rejected] == ["It gives up."]


def test_when_an_estimate_is_removed_so_is_what_points_at_it_and_its_criterion(ask, model):
    def write(call):
        rows = [block("Design | Time", kind="columns"), block("Threads | 512 s", first_id(call), kind="row")]
        return report(
            block("Orders are placed.", first_id(call)), *rows, block("The times above vary.", inference=True)
        )

    def judge(call):
        reply, row = usual.judge(call), [n for n, text in usual.statements(call).items() if "512" in text]
        for verdict in reply["verdicts"]:
            verdict["refers_to"] = row if verdict["claim"] == number_of(call, "times above") else []
        reply["criteria"][1]["statements"] = row
        return reply

    script(model, plan=lambda call: usual.plan(call) | {"criteria": ["Estimates the time"]}, write=write, judge=judge)
    done = ask.code()
    assert "times above" not in done.report and "512" not in done.report
    assert (done.result.status, done.result.message) == ("partial", "Not met: Estimates the time.")
    assert [each["met"] for each in done.state["research_plan"]["success_criteria"]] == [True, False]


def test_a_criterion_that_the_readers_left_open_is_met_by_the_report(ask, model):
    script(model, assess=lambda call: {"criteria": [], "gaps": ["The arithmetic"], "subtasks": []})
    done = ask.code()
    assert done.result.status == "complete" and "The arithmetic" not in done.report
