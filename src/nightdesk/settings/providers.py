"""Which service a model's name stands for. `openai:gpt-6-sol` is OpenAI's; a name with no provider is Anthropic's."""

import os
from dataclasses import dataclass, field
from typing import Any

from nightdesk.errors import SetupError
from nightdesk.settings.schema import ProviderSettings, UserConfig

ANTHROPIC_URL = "https://api.anthropic.com"
CLOUDS = ("bedrock", "vertex", "foundry")
"""Their SDK clients find their own address and credentials, in that cloud's usual variables and files."""

_OLLAMA_PORT = 11434
_OLLAMA_CONTEXT = 32_768


@dataclass(frozen=True)
class Endpoint:
    """One model at one provider, with all that it takes to call it."""

    name: str
    """As the user wrote it, such as `ollama:qwen3:8b`."""
    provider: str
    model: str
    """As the provider knows it, such as `qwen3:8b`."""
    settings: ProviderSettings
    key: str | None = field(repr=False)

    @property
    def lacks_key(self) -> bool:
        """Whether it needs a key that is not set."""
        return bool(self.settings.key_variable) and not self.key and self.settings.kind not in CLOUDS


def find_endpoint(name: str, user: UserConfig, keys: dict[str, str]) -> Endpoint:
    """The endpoint for a value of `lead_model`, `reader_model` or `fallback_model`."""
    known = providers(user)
    provider, _, model = name.partition(":")
    if provider.lower() in known and model:
        provider = provider.lower()
    elif not model or user.anthropic_base_url != ANTHROPIC_URL or name in user.prices:
        provider, model = "anthropic", name  # a gateway's own names may hold a colon
    else:
        raise SetupError(
            f"The model {name!r} names a provider that is not known. Use one of {', '.join(known)}, "
            f"or add `{provider}` under `providers` in config.yaml under NIGHTDESK_HOME."
        )
    settings = known[provider]
    return Endpoint(name, provider, model, settings, keys.get(settings.key_variable or ""))


def providers(user: UserConfig) -> dict[str, ProviderSettings]:
    """The built-in providers and the user's. An entry under a built-in's name changes only what it sets."""
    entries = _built_in(user)
    for name, own in user.providers.items():
        entries[name.lower()] = entries.get(name.lower(), {}) | own.model_dump(exclude_unset=True)
    known = {name: ProviderSettings.model_validate(entry) for name, entry in entries.items()}
    for name, settings in known.items():
        if settings.kind not in CLOUDS and not settings.base_url:
            raise SetupError(
                f"The provider `{name}` has no `base_url`. Give one in config.yaml under NIGHTDESK_HOME, "
                'such as "http://127.0.0.1:8080/v1".'
            )
    return known


def _built_in(user: UserConfig) -> dict[str, dict[str, Any]]:
    return {
        "anthropic": {"kind": "anthropic", "base_url": user.anthropic_base_url, "key_variable": "ANTHROPIC_API_KEY"},
        # On Bedrock and Foundry only some models and endpoints take a schema.
        "bedrock": {"kind": "bedrock", "key_variable": "AWS_BEARER_TOKEN_BEDROCK", "takes_schema": False},
        "vertex": {"kind": "vertex", "key_variable": "GOOGLE_OAUTH_ACCESS_TOKEN"},
        "foundry": {"kind": "foundry", "key_variable": "ANTHROPIC_FOUNDRY_API_KEY", "takes_schema": False},
        "openai": {"kind": "openai", "base_url": user.openai_base_url, "key_variable": "OPENAI_API_KEY"},
        "openrouter": {"base_url": "https://openrouter.ai/api/v1", "key_variable": "OPENROUTER_API_KEY"},
        "gemini": {
            "base_url": "https://generativelanguage.googleapis.com/v1beta/openai",
            "key_variable": "GEMINI_API_KEY",
            "takes_effort": True,
        },
        "ollama": {"base_url": _ollama_url(), "context": _ollama_context(), "free": True},
    }


def _ollama_url() -> str:
    """The address that Ollama's own client would use. OLLAMA_HOST may lack the scheme and the port."""
    host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/").removesuffix("/v1") or "127.0.0.1"
    if "://" not in host:
        has_port = host.rpartition(":")[2].isdigit()
        host = f"http://{host}" if has_port else f"http://{host}:{_OLLAMA_PORT}"
    return f"{host}/v1"


def _ollama_context() -> int:
    """A request cannot set Ollama's context, so we go by the variable that sets it on the server."""
    tokens = os.environ.get("OLLAMA_CONTEXT_LENGTH", "").strip()
    return int(tokens) if tokens.isdecimal() and int(tokens) else _OLLAMA_CONTEXT
