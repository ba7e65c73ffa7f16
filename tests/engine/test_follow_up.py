"""A follow-up starts from its parent's answer and evidence."""

import pytest

from nightdesk.engine.opening import opening_answer
from nightdesk.errors import InputError
from nightdesk.papers.summary.job import summary_request
from nightdesk.settings.project import load_project
from tests.engine.replies import first_id, last_call, report, script, section
from tests.papers.fulltext.papers import LANTERN, as_html
from tests.support import model as usual
from tests.support.model import block

RETURNS = "How long may a customer take to return an item?"


def no_readers(call):
    return usual.plan(call) | {"subtasks": []}


def test_what_the_parent_found_is_enough_and_nothing_is_read_again(ask, model, cli):
    parent = ask.code()
    model.calls.clear()
    script(model, plan=no_readers)
    child = ask.follow_up(parent, "And what if it fails?")
    assert (child.result.status, model.steps()) == ("complete", ["plan", "write", "judge"])
    for step in ("plan", "write"):
        assert "Asked: How does placing an order work?" in last_call(model, step).text
        assert "This is point A of the answer." in last_call(model, step).text
    assert "def place_order" in last_call(model, "write").text
    assert child.record.parent.report == parent.result.report
    assert [each.report for each in parent.record.follow_ups] == [child.result.report]
    assert "And what if it fails?" in parent.report and "How does placing an order work?" in child.report
    assert cli("verify").code == 0


def test_evidence_that_no_longer_stands_is_dropped_and_its_source_named(ask, model, docs):
    parent = ask.web(RETURNS)
    (docs / "returns.md").write_text("# Returns\n\nA customer may return an item within 90 days of delivery.\n")
    child = ask.follow_up(parent, "Is the time to return an item still the same?")
    assert "changed since, or could not be read again: docs/returns.md" in last_call(model, "plan").text
    quotes = " ".join(each.quote for each in child.record.evidence)
    assert "90 days" in quotes and "30 days" not in quotes


def test_a_quick_follow_up_pays_the_lead_only_to_write(ask, model, docs):
    script(model, write=lambda call: report(block("It is so.", first_id(call)), block("It is 77.", first_id(call))))
    parent = ask.web(RETURNS, "quick")
    assert last_call(model, "mend").body["model"] == "claude-sonnet-5-6"
    model.calls.clear()
    ask.follow_up(parent, "And when is the refund for an item paid?")
    assert "mend" in model.steps()
    assert [call.step for call in model.calls if call.body["model"] == "claude-sonnet-5-6"] == ["write"]


def test_one_question_on_two_parents_is_two_investigations(ask, model):
    first, second = ask.code(), ask.code("How does charge_card work?")
    script(model, write=lambda call: usual.error(400, "Your credit balance is too low."))
    assert ask.follow_up(first, "Why?").result.id != ask.follow_up(second, "Why?").result.id


def test_with_no_model_it_is_a_brief_on_the_same_sources(ask, model, docs):
    parent = ask.web(RETURNS, writer="extractive")
    child = ask.follow_up(parent, "What does delivery of an item cost?", writer="extractive")
    assert "4 euros" in child.body and child.record.parent.question == RETURNS
    assert model.calls == []


def test_a_report_with_no_evidence_file_is_refused(ask):
    parent = ask.code(writer="extractive")
    parent.path.with_name("report.evidence.json").unlink()
    with pytest.raises(InputError, match="cannot be followed up"):
        ask.follow_up(parent, "Why?")


def test_a_terminal_is_shown_the_opening_answer_alone(ask, model):
    def write(call):
        opening = report(block(f"**It reserves `basket` first** [{first_id(call)}]."))["sections"]
        return {"sections": [*opening, section("More", block("The rest.", first_id(call)))]}

    script(model, write=write)
    assert opening_answer(ask.code().record) == "**It reserves `basket` first**."


def test_the_command_follows_up_the_last_report(research, cli, model):
    parent = research()
    dry = cli("follow-up", "last", "And the stock?", "--dry-run", "--json").json()
    assert (dry["job"], dry["max_cost_usd"]) == ("code", 3)
    ran = cli("follow-up", "last", "And the stock?")
    assert ran.code == 0 and ran.out.strip().endswith("report.md")
    assert "And the stock?" in parent.report


def test_a_paper_summary_and_then_its_answer_are_followed_up_from_the_papers_held(ask, model, cli, scholar, root):
    scholar.add(LANTERN, html=as_html())
    parent = ask.run(summary_request(load_project(root), LANTERN, "claude"))
    for question in ("Which workloads can the forecast not follow?", "How is the eviction forecast learned?"):
        model.calls.clear()
        child = ask.follow_up(parent, question)
        assert (child.result.status, child.record.job) == ("complete", "ask")
        assert f"Asked: {parent.record.question}" in last_call(model, "plan").text
        assert "**Reused:**" in child.report and question in parent.report
        assert child.record.parent.report == parent.result.report
        parent = child
    assert cli("verify").code == 0
