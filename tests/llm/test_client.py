"""What the real API and its gateways do, and our usual server does not."""

import asyncio
from decimal import Decimal

import pytest

from nightdesk.engine.reply_schemas import MendReply
from nightdesk.errors import TransientError
from nightdesk.ledger.investigations import Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.llm.client import Conversation, Model, Step
from tests.support.model import Say, error


@pytest.fixture
def converse(model, project):
    async def two_turns():
        records = Investigations(project)
        with records.claim("key") as claim:
            client = Model(project, RunBudget(Ledger(project), records.begin("key", "code", "A"), claim, Decimal(1)))
            conversation = Conversation(Step("reading", "claude-haiku-5-5", "low", 1000), "Mend.", MendReply)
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
