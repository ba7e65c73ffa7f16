"""When reading stops, and what the report says of it."""

from decimal import Decimal

from nightdesk.engine.delivery import awaiting_delivery, confirm_delivery
from tests.engine.replies import finding, gathered, id_with, script
from tests.support import model as usual
from tests.support.model import error, subtask

RETURNS = "How long may a customer take to return an item?"
NO_CREDIT = error(400, "Your credit balance is too low to access the Anthropic API.")


def test_an_answered_question_takes_one_round(ask, model):
    done = ask.code()
    assert model.steps() == ["plan", "gather", "assess", "write", "edit", "judge"]
    assert "was enough to answer from" in done.report
    assert done.result.models == ["claude-sonnet-5-6", "claude-haiku-5-5"]


def test_the_lead_is_not_asked_to_assess_when_it_could_send_nobody(ask, model):
    script(model, assess=lambda call: usual.assess(call, [subtask("More", "stock")]))
    ask.code()
    assert model.steps() == ["plan", "gather", "assess", "gather", "write", "edit", "judge"]


def test_contrary_evidence_is_sought_once_there_is_an_answer(ask, model, docs):
    challenge = subtask("Does anything contradict 30 days?", "return exceptions")
    script(model, assess=lambda call: usual.assess(call) | {"challenge": challenge})
    ask.web(RETURNS, "deep")
    contrary = [n for n, call in enumerate(model.calls) if "Report only what contradicts" in call.text]
    assert contrary == [model.steps().index("assess") + 1]


def test_gaps_become_subtasks_up_to_fifteen_subagents(ask, model):
    numbers = iter(range(1000))

    def gather(call):
        quotes = [
            (id, line) for id, text in call.tagged("passage").items() for line in text.split("\n") if len(line) > 20
        ]
        return gathered(finding("A fact.", *quotes[next(numbers) % len(quotes)]))

    def judge(call):
        return usual.judge(call) | {"criteria": []}

    def assess(call):
        return usual.assess(call, [subtask(f"Gap {next(numbers)}", "order") for _ in range(6)])

    script(model, assess=assess, gather=gather, judge=judge)
    done = ask.code("How does placing an order work across the shop?")
    state = done.state
    assert (state["total_subagents_spawned"], state["stop_reason"], state["outcome"]) == (15, "capped", "partial")
    assert [each["decision"] for each in state["iterations"]] == ["expand", "expand", "sufficient"]
    for text in (done.body, done.result.message, str(state["execution_trace"]["deviations"])):
        assert "limit of 15 subagents" in text


def test_a_source_that_could_not_be_read_is_named_and_makes_the_report_partial(ask, docs, caplog):
    (docs / "returns policy.pdf").write_bytes(b"%PDF-1.4 not really")
    done = ask.web(RETURNS, "quick")
    assert done.result.status == "partial" and "returns policy.pdf" in done.body
    assert caplog.text.count("Could not read docs/returns policy.pdf") == 1


def deferred_and_resumed(ask, model, change):
    def gather(call):
        return gathered(finding("It tries 3 times.", id_with(call, "passage", "range(3)"), "range(3)"))

    script(model, gather=gather, write=lambda call: NO_CREDIT)
    assert ask.code("How does charge_card work?").result.status == "deferred"
    change()
    script(model)
    return ask.code("How does charge_card work?")


def test_a_source_rewritten_while_the_run_waited_makes_the_report_partial(ask, model, root):
    file = root / "shop/payments.py"
    done = deferred_and_resumed(ask, model, lambda: file.write_text(file.read_text().replace("(3)", "(5)")))
    assert done.result.status == "partial" and "shop/payments.py changed after it was read" in done.body


def test_a_quote_that_moved_while_the_run_waited_is_cited_where_it_is(ask, model, root, cli):
    file = root / "shop/payments.py"
    done = deferred_and_resumed(ask, model, lambda: file.write_text("\n\n" + file.read_text()))
    assert done.result.status == "complete" and "/shop/payments.py#L8" in done.report
    assert cli("verify", "--json").json()["ok"] == 1


def test_a_report_that_was_never_printed_is_given_again_and_not_paid_for(ask, model):
    with awaiting_delivery():
        first = ask.code()
    bill = model.bill
    with awaiting_delivery() as awaited:
        assert (ask.code().result, model.bill) == (first.result, bill)
    confirm_delivery(awaited)
    assert ask.code().result.report != first.result.report and model.bill > bill > Decimal(0)
