"""The editor, who reads the lead's draft as the person who asked would, and revises it.

It is the lead's model, asked afresh. The request starts as the writer's did, so the sources' text comes from the
cache. It does not see the writer's thinking, and so finds more faults.
"""

from copy import deepcopy
from dataclasses import replace

from nightdesk.engine.prompt_text import as_data, tagged
from nightdesk.engine.reply_schemas import WriteReply
from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Conversation, Step
from nightdesk.prompts import render


async def edit(model: Model, step: Step, writing: Conversation, draft: WriteReply) -> WriteReply:
    prompt = render(
        "edit.md",
        draft=as_data(draft.report),
        quotes=[tagged("evidence", each.quote, id=each.id, passage=each.passage) for each in draft.quotes],
        marks=render("marks.md"),
    )
    conversation = replace(writing, step=step, messages=deepcopy(writing.messages), is_last_turn=True)
    conversation.add_user(prompt)
    edited = await model.answer(conversation, await model.send(conversation), WriteReply)
    quotes = {each.id: each for each in (*draft.quotes, *edited.quotes)}
    return WriteReply(
        quotes=list(quotes.values()),
        report=edited.report.strip() or draft.report,
        title=edited.title or draft.title,
        words=edited.words or draft.words,
    )
