"""The lead chooses the outline, reads the sources, looks for itself, and always leaves a report."""

import re
from decimal import Decimal

import pytest

from nightdesk.report.words import Words
from tests.engine.replies import finding, first_id, gathered, id_with, last_call, markdown, report, script, section
from tests.support import model as usual
from tests.support.model import Say, block, use_tools

CARDS = "How does charge_card work?"
RETURNS = "How long may a customer take to return an item?"


def test_the_answer_comes_first_under_the_leads_own_headings(ask, model):
    def write(call):
        opening = section("", block("**It reserves, then charges.**", first_id(call)))
        advice = section("What to watch for", block("Mind the stock.", kind="bullet", inference=True))
        return {"sections": [opening, section("Nothing here"), advice]}

    script(model, write=write)
    done = ask.code()
    assert done.result.status == "complete"
    assert re.findall(r"(?m)^## (.*)", done.body) == ["What to watch for"]
    assert done.body.index("**It reserves, then charges.**") < done.body.index("## ")
    assert "SC1" not in done.report


def test_the_lead_reads_the_passage_round_a_quote_and_may_quote_it(ask, model):
    def gather(call):
        return gathered(finding("It loops.", id_with(call, "passage", "range(3)"), "for attempt in range(3):"))

    def write(call):
        quote = {"id": "q1", "passage": id_with(call, "passage", "range(3)"), "quote": "raise RuntimeError"}
        return report(block(f"It tries 3 times [{first_id(call)}], then raises `RuntimeError` [q1]."), quotes=[quote])

    script(model, gather=gather, write=write)
    done = ask.code(CARDS)
    assert "It tries 3 times ([payments.py:6]), then raises `RuntimeError` ([payments.py:9])." in done.body
    assert "/shop/payments.py#L9\n" in done.report


def test_a_paragraph_shows_one_citation_for_facts_from_one_place_and_keeps_the_rest_for_the_checks(ask, model):
    def gather(call):
        passage = id_with(call, "passage", "range(3)")
        quotes = ("for attempt in range(3):", "raise RuntimeError")
        return gathered(*(finding("It does so.", passage, quote) for quote in quotes))

    def write(call):
        loop, end = id_with(call, "evidence", "range(3)"), id_with(call, "evidence", "RuntimeError")
        return report(
            block("It tries 3 times.", loop, end),
            block("Each is an `attempt`.", loop, kind="more"),
            block("Catch the error.", loop, kind="more", inference=True),
        )

    script(model, gather=gather, write=write)
    done = ask.code(CARDS)
    facts = "It tries 3 times. Each is an `attempt` ([payments.py:6])."
    assert f"{facts}\nCatch the error (cf. [payments.py:6]).\n" in done.body
    assert len(done.record.claims[0].cites) == 2


def test_what_cites_nothing_is_judged_as_reasoning(ask, model):
    script(model, write=lambda call: markdown(f"It reserves [{first_id(call)}]. So mind the stock."))
    assert [claim.basis for claim in ask.code().record.claims] == ["quote", "reasoning"]
    assert 'inference="true">So mind the stock.' in last_call(model, "judge").text


def test_a_draft_that_cites_nothing_at_all_is_sent_back_and_not_published(ask, model):
    script(model, write=lambda call: markdown("It reserves the stock."))
    done = ask.code()
    assert "it cites no evidence" in next(call for call in model.calls if call.step == "mend").text
    assert done.result.status == "partial" and "It reserves the stock" not in done.report


def test_the_lead_looks_up_what_the_readers_missed(ask, model, root):
    (root / "shop/audit.py").write_text("KEPT_YEARS = 12\n")

    def write(call):
        if call.turn == 1:
            return use_tools(("read_lines", {"path": "shop/audit.py"}))
        return report(block("`KEPT_YEARS` is 12.", id_with(call, "passage", "KEPT_YEARS")))

    script(model, write=write)
    done = ask.code()
    assert "`KEPT_YEARS` is 12 ([audit.py:1])." in done.body and "/shop/audit.py#L1" in done.report
    assert "and the lead" in done.report


def test_a_lead_that_never_stops_looking_is_bounded_and_the_findings_are_published(ask, model):
    script(model, write=lambda call: use_tools(("grep", {"pattern": f"order{call.turn}"})))
    done = ask.code()
    assert max(call.turn for call in model.calls) == 4
    assert done.result.status == "partial" and "not written up" in done.result.message


def test_a_tool_gives_what_it_promises_beside_other_calls(ask, model, root):
    (root / "shop/long.py").write_text("".join(f"SETTING_NUMBER_{n} = 'the value {n}'\n" for n in range(1, 401)))
    calls = [("grep", {"pattern": word}) for word in ("card", "stock", "total")]
    calls.append(("read_lines", {"path": "shop/long.py", "start": 194, "end": 345}))
    script(model, gather=lambda call: use_tools(*calls) if call.turn == 1 else None)
    ask.code()
    assert "SETTING_NUMBER_345 =" in last_call(model, "gather").text


def test_arithmetic_on_the_questions_figures_and_a_sketch_are_published(ask, model):
    sums = [{"expression": "10000 * 3", "result": "30000"}]

    def write(call):
        cited = id_with(call, "passage", "range(3)")
        return report(
            block("**At most 30,000 attempts.**", cited, calculations=sums),
            block("Bound them with an `asyncio.Semaphore`.", inference=True),
            block("limit = asyncio.Semaphore(8)", kind="sketch", language="python"),
        )

    script(model, write=write)
    done = ask.code("How many attempts can charge_card make for 10,000 orders?")
    assert done.result.claims.model_dump() == {"kept": 3, "removed": 0}
    assert "```python untested\nlimit = asyncio.Semaphore(8)" in done.body


def test_our_own_headings_are_in_the_questions_language(ask, model, docs):
    words = Words(sources="Quellen", methodology="Vorgehen").model_dump()
    script(model, write=lambda call: report(block("Innerhalb von 30 Tagen.", first_id(call)), words=words))
    assert re.findall(r"(?m)^## (.*)", ask.web(RETURNS, "quick").report) == ["Quellen", "Vorgehen"]


def test_a_long_question_gets_a_short_title_and_is_still_given(ask, model):
    question = "How does placing an order work, " + "and what then happens to the order, " * 4 + "in the shop?"
    script(model, write=lambda call: usual.write(call) | {"title": "Placing an order"})
    done = ask.code(question)
    assert done.report.startswith("# Placing an order\n") and question in done.report


@pytest.mark.parametrize("bad", [Say([], "refusal"), Say("Sorry, no."), Say('{"sections": [', "max_tokens")], ids=str)
@pytest.mark.parametrize(
    ("step", "status"), [("plan", "complete"), ("assess", "complete"), ("write", "partial"), ("judge", "partial")]
)
def test_a_useless_reply_costs_only_its_own_step(ask, model, bad, step, status):
    script(model, **{step: lambda call: bad})
    done = ask.code()
    assert (done.result.status, done.result.claims.kept > 0) == (status, True)
    assert 0 < done.result.cost_usd <= model.bill


def test_if_nothing_that_the_lead_wrote_passes_the_findings_are_the_report(ask, model):
    script(model, write=lambda call: report(block("Invented.", "e1234567")))
    done = ask.code()
    assert done.result.status == "partial" and "Invented" not in done.report
    assert [each.text for each in done.record.rejected] == ["Invented."]


def test_readers_that_cannot_keep_to_the_form_pass_on_their_best_passages(ask, model):
    script(model, gather=lambda call: Say("It is about orders."))
    done = ask.code()
    assert done.result.status == "partial" and "Two readers failed" in done.result.message
    assert "def place_order" in last_call(model, "write").text


@pytest.mark.parametrize("cap", ["0.0001", "0.01", "0.05"])
def test_a_runs_own_cap_holds_and_still_gives_a_report(ask, model, cap):
    model.bill_at_max_tokens = True
    done = ask.code(budget=Decimal(cap))
    assert model.bill <= Decimal(cap)
    assert done.result.status == "partial" and "cap of $" in done.body


@pytest.mark.parametrize("context", [4096, 8192])
def test_a_model_with_a_small_context_still_writes_and_is_judged(ask, model, home, context):
    home.mkdir(exist_ok=True)
    (home / "config.yaml").write_text(f"providers:\n  anthropic: {{context: {context}}}\n")
    done = ask.code()
    assert (done.result.status, done.result.message) == ("complete", "")
    assert max(len(call.body["system"]) + len(call.text) for call in model.calls) < context * 2.5


def test_too_much_evidence_is_trimmed_by_rank_and_the_findings_are_kept(ask, model, root):
    for number in range(400):  # two megabytes
        body = "".join(
            f"    order_step_{number}_{line} = place_order_part({line}, 'placing an order')\n" for line in range(75)
        )
        (root / f"shop/part{number}.py").write_text(f"def place_order_{number}():\n{body}")

    def override(call):
        if usual.tokens(call.body) > 6000:
            return usual.error(400, "prompt is too long: 9999 tokens > 6000 maximum")
        if call.step == "gather":
            lines = [(id, line) for id, text in call.tagged("passage").items() for line in text.split("\n")[:60]]
            return gathered(*(finding(f"Step {'I' * n} is taken.", *each) for n, each in enumerate(lines)))
        return None

    model.override = override
    done = ask.code()
    shown = len([call for call in model.answered if call.step == "write"][-1].tagged("evidence"))
    assert 0 < shown < len({each.text for each in done.record.findings})
    assert "The writer was shown the best" in done.report


def test_the_draft_is_sized_to_a_small_daily_budget_and_so_is_not_deferred_for_ever(ask, model, root):
    (root / "nightdesk.yaml").write_text("budget: 0.09\n")
    assert ask.code().result.status == "complete"
