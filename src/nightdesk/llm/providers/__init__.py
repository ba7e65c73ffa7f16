"""A provider only sends, counts and sorts errors. Paying and replaying wrap it, in `llm.client`."""

from pkgutil import resolve_name

from nightdesk.llm.providers.base import Provider
from nightdesk.settings.providers import Endpoint
from nightdesk.settings.schema import Price, ProviderKind, UserConfig

# By name, since each SDK takes a second to import.
_PROVIDERS: dict[ProviderKind, str] = {
    "anthropic": "messages:MessagesProvider",
    "bedrock": "messages:MessagesProvider",
    "vertex": "messages:MessagesProvider",
    "foundry": "messages:MessagesProvider",
    "openai": "responses:ResponsesProvider",
    "openai-compatible": "chat:ChatProvider",
}


def open_provider(endpoint: Endpoint, price: Price, user: UserConfig) -> Provider:
    provider: type[Provider] = resolve_name(f"{__name__}.{_PROVIDERS[endpoint.settings.kind]}")
    return provider(endpoint, price, user)
