"""A model's reply as it is journalled, and how to read an answer out of it."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from nightdesk.llm.prices import Usage
from nightdesk.money import ZERO

Block = dict[str, Any]
Answer = TypeVar("Answer", bound=BaseModel)
CALL_PREFIX = "call:"
TOO_LONG = "prompt_too_long"
"""Our own stop reason for a request that was refused for its size. It is journalled, since we trim on it."""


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

    def answer(self, shape: type[Answer]) -> Answer:
        if self.stop_reason == "max_tokens":
            raise Unusable("it was cut off at the length limit, so it must be about half as long")
        if self.stop_reason not in ("end_turn", "stop_sequence", "pause_turn", None):
            raise Unusable(f"it stopped with {self.stop_reason} instead of an answer")
        if "{" not in self.text:
            raise Unusable("it held no JSON object" if self.text.strip() else "it held no text")
        try:  # a server that ignores the schema may wrap the JSON in prose or a fence
            data, _ = json.JSONDecoder(strict=False).raw_decode(self.text, self.text.index("{"))
            return shape.model_validate_json(json.dumps(data))
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5]]
            raise Unusable(f"it did not fit the schema ({'; '.join(faults)})") from None
        except (ValueError, RecursionError):
            raise Unusable("it was not valid JSON") from None


def read_usage(message: dict[str, Any]) -> Usage | None:
    """None if the server reported no usage that can be believed."""
    try:
        usage = message["usage"]
        split = usage.get("cache_creation") or {}
        hour = split.get("ephemeral_1h_input_tokens") or 0
        written = max(
            usage.get("cache_creation_input_tokens") or 0, hour + (split.get("ephemeral_5m_input_tokens") or 0)
        )
        read = Usage(
            input=usage["input_tokens"],
            output=usage["output_tokens"],
            cache_read=usage.get("cache_read_input_tokens") or 0,
            cache_write=written - hour,
            hour_cache_write=hour,
        )
    except (KeyError, TypeError, AttributeError, ValidationError):
        return None
    return read if min(read.model_dump().values()) >= 0 else None
