"""Whether a file may be read, going by its name and by any private key in it."""

import os
import re

THIRD_PARTY_FOLDERS = (
    *("node_modules", "bower_components", "site-packages", "__pycache__", ".venv", ".tox", ".nox", ".eggs"),
    *(".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".gradle", ".next", ".terraform", ".idea"),
)
"""Skipped unless git tracks what is in them."""

_SECRET = r"""
    (^|/)( \.env([._~-][^/]*)? | \.envrc | \.flaskenv | \.dev\.vars | [._]netrc | \.npmrc | \.pypirc | \.pgpass
         | \.htpasswd | \.git-credentials | credentials | id_(rsa|dsa|ecdsa|ed25519)(_sk)?(\.pub)?
         | \.?(secrets?|credentials)\.(json|ya?ml|toml|ini|txt) )$
  | (^|/)\.(env|ssh|aws|gnupg|kube)/
  | \.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|tfstate|tfvars)(\.bak|\.backup|\.old|~)?$
"""
_OURS = r"""
    (^|/)( \.(git|hg|svn|nightdesk)(/|$) | agents/sessions/
         | reports/(queue\.md$|queue-archive\.md$|tracked\.yaml$|meta/|digests?/) | docs/research/papers\.jsonl$ )
  | \.(evidence\.json|trace\.json|nightdesk-tmp)$
"""
_BINARY = r"""
    \.( png|jpe?g|gif|bmp|ico|webp|tiff?|psd|pdf|docx?|xlsx?|pptx?|zip|gz|tgz|bz2|xz|zst|7z|rar|tar|jar|whl|egg
      | py[cod]|class|o|a|so|dll|dylib|exe|wasm|bin|mo|woff2?|ttf|otf|eot|mp[34]|wav|ogg|mov|avi|webm
      | db|sqlite3?|npy|npz|pkl|parquet|h5|onnx|pt|gguf|safetensors|ds_store )$
"""
_UNPRINTABLE = r"[\x00-\x1f\x7f\ud800-\udfff]"
_PRIVATE = re.compile("|".join((_SECRET, _OURS, _UNPRINTABLE)), re.VERBOSE)
_EXCLUDED = re.compile(f"{_PRIVATE.pattern}|{_BINARY}", re.VERBOSE)
_PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){1,40}(?:[A-Za-z0-9+/]{40}|Proc-Type:)")


def is_private(path: str) -> bool:
    """Whether a file is a secret, version control's or nightdesk's own output, by its name alone."""
    return _PRIVATE.search(path.lower()) is not None


def is_excluded(path: str) -> bool:
    """Whether a repository's file is private or binary, by its name alone."""
    return _EXCLUDED.search(path.lower()) is not None


def is_report(path: str) -> bool:
    """Whether the file at this full path is one of our reports, which have their evidence beside them."""
    return path.endswith(".md") and os.path.lexists(f"{path.removesuffix('.md')}.evidence.json")


def holds_private_key(text: str) -> bool:
    return _PRIVATE_KEY.search(text) is not None
