"""What is asked of a model: a step, and the turns so far."""

import json
from dataclasses import dataclass, field, replace
from decimal import Decimal

import anthropic
from pydantic import BaseModel

from nightdesk.llm.replies import CALL_PREFIX, Block, Reply
from nightdesk.settings.schema import Effort
from nightdesk.text import digest

_PORTABLE_BLOCKS = ("text", "tool_use")


@dataclass(frozen=True)
class Step:
    """How one step of the loop uses a model."""

    label: str
    model: str
    effort: Effort
    """Unless the `effort` setting says otherwise."""
    max_tokens: int
    min_tokens: int = 400
    """If the cap leaves room for less than this, the call is not worth making."""
    share: Decimal = Decimal(1)
    """How much of the money left one call may risk."""


@dataclass
class Conversation:
    """Append-only, so that each request starts with the last one and is read from the cache."""

    step: Step
    system: str
    shape: type[BaseModel]
    tools: list[Block] = field(default_factory=list)
    messages: list[Block] = field(default_factory=list)
    is_last_turn: bool = False
    """Set it when the model must answer and call no more tools. Some servers enforce the schema only then."""

    def add_user(self, content: str | list[Block]) -> None:
        self.messages.append({"role": "user", "content": content})

    def add_assistant(self, reply: Reply) -> None:
        """Add a reply with its thinking untouched. The API may send a blank text block, but does not take one."""
        content = [block for block in reply.content if block.get("type") != "text" or str(block.get("text")).strip()]
        self.messages.append({"role": "assistant", "content": content})

    def hand_over(self, model: str) -> None:
        """Go on with another model, which cannot read the first one's thinking."""
        self.step = replace(self.step, model=model)
        for turn in self.messages:
            if turn["role"] == "assistant":
                turn["content"] = [block for block in turn["content"] if block.get("type") in _PORTABLE_BLOCKS]

    def key(self) -> str:
        """The journal's key for the reply. It leaves out `max_tokens`, so that a reply replays under another cap.

        What it hashes is a stored format: change it, and an interrupted run pays again.
        """
        output = {"format": {"type": "json_schema", "schema": anthropic.transform_schema(self.shape)}}
        request = {"model": self.step.model, "system": self.system, "messages": self.messages, "output_config": output}
        if self.tools:
            request |= {"tools": self.tools, "cache_control": {"type": "ephemeral"}}
        return CALL_PREFIX + digest(self.step.label, json.dumps(request, sort_keys=True), length=32)


def tool_definition(name: str, description: str, arguments: type[BaseModel]) -> Block:
    return {"name": name, "description": description, "input_schema": anthropic.transform_schema(arguments)}
