"""What every provider takes and gives. Turns are in the Messages API's blocks, which is how the journal holds them."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from nightdesk.llm.prices import Usage
from nightdesk.llm.replies import Block
from nightdesk.net.proxies import proxy_for, tls_context
from nightdesk.settings.providers import Endpoint
from nightdesk.settings.schema import Effort, Price, UserConfig

Body = dict[str, Any]
CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Prompt:
    system: str
    messages: list[Block]
    tools: list[Block]
    shape: type[BaseModel]
    effort: Effort | None
    is_last_turn: bool
    """Whether the model must answer now, and call no more tools."""

    def system_with_schema(self) -> str:
        """The system prompt for a server that may not enforce the schema."""
        schema = json.dumps(self.shape.model_json_schema(), separators=(",", ":"), ensure_ascii=False)
        return f"{self.system}\n\nYour answer is one JSON object, and nothing else, that fits this schema:\n{schema}"


@dataclass(frozen=True)
class Message:
    """What a model sent back."""

    content: list[Block] = field(default_factory=list)
    stop_reason: str | None = None
    refusal: str | None = None
    """The refusal's category, if it gave one."""
    usage: Usage | None = None
    """None if the server reported none that can be believed."""
    is_regional: bool = False
    cost: Decimal | None = None
    """What it cost, where the service says so."""


class Provider(ABC):
    """One model at one service. The SDKs' retries are off, so that the ledger sees each attempt."""

    def __init__(self, endpoint: Endpoint, price: Price, user: UserConfig) -> None:
        self.endpoint, self.price = endpoint, price
        self.takes_schema = endpoint.settings.takes_schema
        self.can_count = True

    @abstractmethod
    def body(self, prompt: Prompt) -> Body:
        """The request as this service takes it, without the limit on output."""

    @abstractmethod
    async def send(self, body: Body, max_tokens: int, seconds: float) -> Message:
        """Make one attempt. Its error is one of ours, wrapped in NotBilled if it surely cost nothing."""

    @abstractmethod
    async def count(self, body: Body) -> int | None:
        """The service's count of the request's tokens, or None if it gives none."""

    @abstractmethod
    async def try_access(self) -> None:
        """Try the address, key and model at no cost, and raise as `send` would."""

    @abstractmethod
    async def close(self) -> None: ...


def connection_to(url: str) -> dict[str, Any]:
    """Options for an SDK's HTTP client, so that models are reached through the same proxy as pages are."""
    return {"proxy": proxy_for(url), "verify": tls_context(), "trust_env": False}


def blocks_of(turn: Block) -> list[Block]:
    """A turn's content, which may be plain text, as blocks."""
    content: str | list[Block] = turn["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(blocks: list[Block]) -> str:
    return "\n\n".join(block["text"] for block in blocks if block.get("type") == "text")


def believable(usage: Usage) -> Usage | None:
    return usage if min(usage.model_dump().values()) >= 0 else None
