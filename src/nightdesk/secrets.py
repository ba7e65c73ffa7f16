"""Keeps keys out of everything that nightdesk says or stores."""

import os
import re

KEY_VARIABLES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "GEMINI_API_KEY",
    "GOOGLE_OAUTH_ACCESS_TOKEN",
    "OPENAI_API_KEY",
    "OPENALEX_API_KEY",
    "OPENROUTER_API_KEY",
    "SEMANTIC_SCHOLAR_API_KEY",
    "TAVILY_API_KEY",
)
_KEY_SHAPES = re.compile(r"\b(?:sk-ant-|sk-proj-|sk-or-|tvly-)[\w-]{4,}")
_URL_PASSWORD = re.compile(r"(://[^/\s:@]{0,200}:)[^/\s@]{1,500}(?=@)")
_SHORTEST_KEY = 8  # removing a placeholder such as "x" would mangle every message

_from_files: set[str] = set()


def conceal(key: str) -> None:
    """Have `scrub` remove a key that is not in the environment."""
    _from_files.add(key)


def without_keys(text: str) -> str:
    """Remove the keys that this process holds, and nothing else. For sources' text, which must stay verbatim."""
    for key in _from_files | {os.environ.get(name, "").strip() for name in KEY_VARIABLES}:
        if len(key) >= _SHORTEST_KEY:
            text = text.replace(key, "[key removed]")
    return text


def scrub(message: str) -> str:
    """Remove known keys, whatever looks like one, and passwords in URLs."""
    return _URL_PASSWORD.sub(r"\1***", _KEY_SHAPES.sub("[key removed]", without_keys(message)))
