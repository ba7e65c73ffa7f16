"""A Prefect API, found and asked without importing Prefect."""

import base64
import json
import os
import ssl
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from nightdesk.errors import SetupError

LOOPBACK = ("127.0.0.1", "localhost", "::1")
USE_LOCAL_SERVER = "To use a local server instead, unset PREFECT_API_URL and set PREFECT_PROFILE=ephemeral."


@dataclass(frozen=True)
class Api:
    settings: dict[str, str] = field(repr=False)
    """Prefect's own variables, such as PREFECT_API_URL."""
    origin: str | None = None
    """Where the user configured it. None for the server that nightdesk starts."""

    @property
    def url(self) -> str:
        return self.settings["PREFECT_API_URL"].rstrip("/")

    @property
    def login(self) -> str:
        """`user:password`, which is also what the UI asks for."""
        return self.settings.get("PREFECT_API_AUTH_STRING", "")

    @property
    def is_cloud(self) -> bool:
        return "/accounts/" in self.url and "/workspaces/" in self.url

    @property
    def ui_url(self) -> str:
        cloud = self.url.replace("//api.", "//app.").replace("/api/accounts/", "/account/")
        derived = cloud.replace("/workspaces/", "/workspace/") if self.is_cloud else self.url
        return self.settings.get("PREFECT_UI_URL") or derived.removesuffix("/api")

    @contextmanager
    def client(self, timeout: float = 30) -> Iterator[httpx.Client]:
        headers = json.loads(self.settings.get("PREFECT_CLIENT_CUSTOM_HEADERS") or "{}")
        if self.login:
            headers["Authorization"] = f"Basic {base64.b64encode(self.login.encode()).decode()}"
        elif key := self.settings.get("PREFECT_API_KEY"):
            headers["Authorization"] = f"Bearer {key}"
        proxied = urlsplit(self.url).hostname not in LOOPBACK
        with httpx.Client(
            base_url=self.url, headers=headers, timeout=timeout, verify=self._verify(), trust_env=proxied
        ) as client:
            yield client

    def problem(self, timeout: float = 30) -> str | None:
        """Why it cannot be used, if it cannot."""
        try:
            with self.client(timeout) as client:
                response = client.get("/admin/version")  # unlike /health, this needs the password
                if response.status_code == 404:
                    response = client.get("/health")
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            return f"does not answer ({error or type(error).__name__})"
        if response.status_code in (401, 403):
            return "refuses the login (check PREFECT_API_AUTH_STRING or PREFECT_API_KEY)"
        if not response.is_success or "json" not in response.headers.get("content-type", ""):
            return f"does not answer as a Prefect API (HTTP {response.status_code}; its address usually ends in /api)"
        return None

    def _verify(self) -> ssl.SSLContext | bool:
        skip = self.settings.get("PREFECT_API_TLS_INSECURE_SKIP_VERIFY", "").lower() in ("1", "true")
        if skip or not self.url.startswith("https:"):  # loading certificates takes longer than a local request
            return False
        certificates = self.settings.get("PREFECT_API_SSL_CERT_FILE")
        return ssl.create_default_context(cafile=certificates) if certificates else True


def configured_api() -> Api | None:
    """The API that the real environment or the user's Prefect profile names. A project's files have no say."""
    variables = {name: value for name, value in os.environ.items() if name.startswith("PREFECT_") and value.strip()}
    name, profile = _active_profile()
    settings = profile | variables
    if not settings.get("PREFECT_API_URL"):
        return None
    return Api(settings, "PREFECT_API_URL" if "PREFECT_API_URL" in variables else f"your Prefect profile `{name}`")


def _active_profile() -> tuple[str, dict[str, str]]:
    folder = Path(os.environ.get("PREFECT_HOME") or "~/.prefect")
    path = Path(os.environ.get("PREFECT_PROFILES_PATH") or folder / "profiles.toml").expanduser()
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8"))
        name = os.environ.get("PREFECT_PROFILE") or document.get("active", "")
        profile = document.get("profiles", {}).get(name, {})
        return name, {key: value if isinstance(value, str) else json.dumps(value) for key, value in profile.items()}
    except FileNotFoundError:
        return "", {}
    except (OSError, ValueError, AttributeError) as error:
        raise SetupError(f"{path}: your Prefect profiles cannot be read ({error}). Mend or remove the file.") from None
