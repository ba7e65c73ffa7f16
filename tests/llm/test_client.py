"""What the real API and its gateways do, and our usual server does not."""

import asyncio
from decimal import Decimal

import pytest

from nightdesk.errors import BadReply, CapReached, OverBudget, SetupError, TransientError
from nightdesk.ledger.investigations import Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Conversation, Step
from nightdesk.settings.project import load_project
from tests.llm.talk import Colour, talk
from tests.support.loopback import Response
from tests.support.model import Say, error

USAGE = {"input_tokens": 100, "output_tokens": 20}


@pytest.fixture
def converse(model, project):
    async def two_turns():
        records = Investigations(project)
        with records.take_lease("key") as claim:
            client = Model(project, RunBudget(Ledger(project), records.begin("key", "code", "A"), claim, Decimal(1)))
            conversation = Conversation(Step("reading", "claude-haiku-5-5", "low", 1000), "Answer.", Colour)
            try:
                for words in ("This.", "Go on."):
                    conversation.add_user(words)
                    conversation.add_assistant(await client.send(conversation))
            finally:
                await client.close()

    return lambda: asyncio.run(two_turns())


def test_thinking_is_sent_back_untouched_and_blank_text_is_not(converse, model):
    thinking = {"type": "thinking", "thinking": "", "signature": "EqQB+/="}
    tool_use = {"type": "tool_use", "id": "toolu_1", "name": "grep", "input": {}, "caller": {"type": "direct"}}
    model.override = lambda call: Say([thinking, {"type": "text", "text": "\n\n"}, tool_use], "tool_use")
    converse()
    assert model.calls[1].body["messages"][1]["content"] == [thinking, tool_use]


@pytest.mark.parametrize(("status", "is_charged"), [(500, False), (529, False), (502, True), (524, True)])
def test_a_reply_that_a_gateway_lost_stays_charged(converse, model, project, status, is_charged):
    model.override = lambda call: error(status, "Oops")
    with pytest.raises(TransientError):
        converse()
    assert bool(Ledger(project).spend().spent) == is_charged


def test_the_workspace_is_named_where_a_key_needs_it(model, root, monkeypatch):
    def needs_a_workspace(call):
        named = model.requests[-1].headers.get("anthropic-workspace-id")
        return {"colour": "red"} if named == "wrkspc_1" else error(400, "anthropic-workspace-id is required")

    model.override = needs_a_workspace
    with pytest.raises(SetupError, match=r"^Set ANTHROPIC_WORKSPACE_ID"):
        talk(root)
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    assert talk(root).colour == "red"


def test_an_unknown_400_is_the_accounts_fault_and_not_the_items(model, root):
    model.override = lambda call: error(400, "This model needs 30-day retention")
    with pytest.raises(SetupError, match="30-day retention"):
        talk(root)


def test_inference_in_one_region_costs_a_tenth_more(model, root, project):
    model.override = lambda call: Say({"colour": "red"}, usage=USAGE | {"inference_geo": "us"})
    talk(root)
    assert Ledger(project).spend().spent == model.bill * Decimal("1.1")


@pytest.mark.parametrize(("category", "is_charged"), [("cyber", False), (None, False), ("frontier_llm", True)])
def test_with_no_fallback_set_the_reader_is_asked_after_the_lead_refuses(model, root, project, category, is_charged):
    refusal = {"content": [], "stop_reason": "refusal", "stop_details": {"category": category}}
    refused = Response(refusal | {"usage": {"input_tokens": 100, "output_tokens": 0}})
    model.override = lambda call: refused if "sonnet" in call.body["model"] else {"colour": "red"}
    assert talk(root).colour == "red"
    assert Ledger(project).spend().spent - model.bill == (Decimal("0.0002") if is_charged else 0)


def test_thinking_that_fills_even_more_room_is_named_and_asked_anew_next_time(model, root):
    model.override = lambda call: Say([{"type": "thinking", "thinking": "", "signature": "x"}], "max_tokens")
    with pytest.raises(BadReply, match="on thinking") as raised:
        talk(root)
    assert len(set(raised.value.retry_keys)) == len(model.calls) == 2


def test_effort_is_a_setting_and_brings_room_to_think(model, root):
    (root / "nightdesk.yaml").write_text("effort: High\n")
    model.override = lambda call: {"colour": "red"}
    talk(root)
    assert model.calls[0].body["output_config"]["effort"] == "high"
    assert model.calls[0].body["max_tokens"] == 13_000


def test_another_server_gets_the_schema_in_the_prompt_too(model, root):
    model.override = lambda call: {"colour": "red"}
    talk(root)
    assert '"enum":["red","green"]' in model.calls[0].body["system"]


def test_a_call_dearer_than_a_whole_day_can_make_do_or_name_the_cap(model, root):
    async def ask(daily_budget, *, within_a_day):
        (root / "nightdesk.yaml").write_text(f"budget: {daily_budget}")
        project = load_project(root)
        records = Investigations(project)
        with records.take_lease("key") as lease:
            budget = RunBudget(Ledger(project), records.begin("key", "code", "A"), lease, Decimal(1))
            if within_a_day:
                budget.keep_within_a_day()
            client, step = Model(project, budget), Step("judging", "claude-haiku-5-5", "low", 20_000, 1_000)
            try:
                return await client.ask(step, "Answer.", "Which colour?", Colour)
            finally:
                await client.close()

    model.override = lambda call: {"colour": "red"}
    with pytest.raises(OverBudget):
        asyncio.run(ask("0.005", within_a_day=False))
    with pytest.raises(CapReached, match=r"daily budget of \$0.0001 is too small .*raise `budget` in nightdesk.yaml"):
        asyncio.run(ask("0.0001", within_a_day=True))
    assert asyncio.run(ask("0.005", within_a_day=True)).colour == "red"
    assert 1_000 <= model.calls[0].body["max_tokens"] < 20_000
