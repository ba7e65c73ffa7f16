"""A short tool loop under a real ledger."""

import asyncio
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel

from nightdesk.ledger.investigations import Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Conversation, Step, tool_definition
from nightdesk.settings.project import load_project
from tests.support.model import use_tools


class Colour(BaseModel):
    colour: Literal["red", "green"]
    note: str = ""


class Look(BaseModel):
    where: str


def look_then_answer(call):
    if call.turn == 1 and call.body.get("tools"):
        return use_tools(("look", {"where": "up"}))
    return {"colour": "green"}


def talk(root, question="Which colour? " * 30, cap="1"):
    """The model's answer. Talking again resumes the same investigation."""
    return asyncio.run(_talk(load_project(root), question, Decimal(cap)))


async def _talk(project, question, cap):
    records = Investigations(project)
    with records.take_lease("key") as lease:
        model = Model(project, RunBudget(Ledger(project), records.begin("key", "code", "A"), lease, cap))
        step = Step("reading", project.config.lead_model, "low", 1000)
        conversation = Conversation(step, "Answer.", Colour, [tool_definition("look", "Look somewhere.", Look)])
        conversation.add_user(question)
        try:
            reply = await model.send(conversation)
            if reply.tool_calls:
                conversation.add_assistant(reply)
                result = {"type": "tool_result", "tool_use_id": reply.tool_calls[0]["id"], "content": "Leaves."}
                conversation.add_user([result])
                conversation.is_last_turn = True
                reply = await model.send(conversation)
            return await model.answer(conversation, reply, Colour)
        finally:
            await model.close()
