"""A model's reply as it is journalled, and how to read an answer out of it."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from nightdesk.llm.prices import Usage
from nightdesk.money import ZERO

Block = dict[str, Any]
Answer = TypeVar("Answer", bound=BaseModel)
CALL_PREFIX = "call:"
TOO_LONG = "prompt_too_long"
"""Our own stop reason for a request that was refused for its size. It is journalled, since we trim on it."""
PROMPT_CUT = "prompt_cut"
"""Our own stop reason for a reply to a prompt of which the server silently dropped a part."""
CHARACTERS_A_TOKEN = 3


class Unusable(Exception):
    """Why a reply gives no answer, in words that are sent back to the model."""


class Reply(BaseModel):
    label: str
    model: str
    system: str
    sent: str | list[Block]
    """The request's last turn, for the trace."""
    content: list[Block] = []
    stop_reason: str | None = None
    refusal: str | None = None
    usage: Usage = Usage()
    cost: Decimal = ZERO
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def text(self) -> str:
        return "".join(str(block.get("text", "")) for block in self.content if block.get("type") == "text")

    @property
    def tool_calls(self) -> list[Block]:
        """Only those of a turn that ended well: a cut-off or discarded reply runs no tool."""
        if self.stop_reason != "tool_use":
            return []
        return [block for block in self.content if block.get("type") == "tool_use" and {"id", "name"} <= block.keys()]

    @property
    def ran_out_while_thinking(self) -> bool:
        """Whether it was cut off with most of its room spent on thinking. Asking for less text would not help."""
        if self.stop_reason != "max_tokens":
            return False
        kinds = {block.get("type") for block in self.content}
        if not self.text.strip():
            return "tool_use" not in kinds
        has_thought = bool(kinds & {"thinking", "redacted_thinking", "reasoning"})
        return has_thought and len(self.text) / CHARACTERS_A_TOKEN < self.usage.output / 2

    def answer(self, shape: type[Answer]) -> Answer:
        if self.stop_reason == "max_tokens":
            raise Unusable("it was cut off at the length limit, so it must be about half as long")
        if self.stop_reason not in ("end_turn", "stop_sequence", "pause_turn", None):
            raise Unusable(f"it stopped with {self.stop_reason} instead of an answer")
        if "{" not in self.text:
            raise Unusable("it held no JSON object" if self.text.strip() else "it held no text")
        try:  # a server that ignores the schema may wrap the JSON in prose or a fence
            mend_case = partial(_with_known_case, _choices(shape.model_json_schema()))
            data, _ = json.JSONDecoder(strict=False, object_hook=mend_case).raw_decode(self.text, self.text.index("{"))
            return shape.model_validate_json(json.dumps(data))
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5]]
            raise Unusable(f"it did not fit the schema ({'; '.join(faults)})") from None
        except (ValueError, RecursionError):
            raise Unusable("it was not valid JSON") from None


def _choices(schema: object) -> dict[str, list[object]]:
    """The values that each enumerated field of a JSON schema may take, by the field's name."""
    found: dict[str, list[object]] = {}
    if isinstance(schema, dict):
        for name, part in schema.items():
            if isinstance(part, dict) and "enum" in part:
                found.setdefault(name, []).extend(part["enum"])
            for inner, values in _choices(part).items():
                found.setdefault(inner, []).extend(values)
    return found


def _with_known_case(choices: dict[str, list[object]], data: dict[str, Any]) -> dict[str, Any]:
    """Mends `"kind": "Text"` to `"text"`. Even an enforced schema does not guarantee the case of such a value."""
    for name, value in data.items():
        for choice in choices.get(name, ()):
            if str(value).lower() == str(choice).lower():
                data[name] = choice
    return data
