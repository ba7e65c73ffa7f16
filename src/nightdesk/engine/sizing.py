"""How much text a request may hold."""

import json
from collections.abc import Iterable

from nightdesk.llm.client import Model
from nightdesk.llm.conversation import Conversation

FEWEST_CHARACTERS = 1_500
"""With less source text than this, a call is not worth making."""
_SLACK = 1_500  # for the question and the words round the text


def overhead(conversation: Conversation) -> int:
    """The characters that its instructions, tools and schema take."""
    schema = conversation.shape.model_json_schema()
    return len(conversation.system) + len(json.dumps([conversation.tools, schema])) + _SLACK


def fitting(model: Model, conversation: Conversation, wanted: int) -> int:
    """As many of the wanted characters as the model's context has room for in that conversation."""
    most = model.characters_that_fit(conversation.step)
    return wanted if most is None else min(wanted, max(FEWEST_CHARACTERS, most - overhead(conversation)))


def those_that_fit(texts: Iterable[str], characters: int) -> list[str]:
    """Each text once and in order, passing over any that is longer than the room that is left."""
    kept = []
    for text in dict.fromkeys(texts):
        if len(text) <= characters:
            characters -= len(text)
            kept.append(text)
    return kept
