"""Points Prefect at the user's own API, or else at the local server."""

import os
import sys
import tempfile
from contextlib import chdir
from importlib import import_module
from pathlib import Path

from nightdesk.errors import SetupError
from nightdesk.server.api import Api, configured_api
from nightdesk.server.catalog import HEARTBEAT
from nightdesk.server.local import NO_TELEMETRY, LocalServer

QUIET = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL", "PREFECT_INTERNAL_LOGGING_LEVEL": "CRITICAL"}


def connect(home: Path) -> None:
    """Call this before importing a flow. It starts the local server if that is needed."""
    use(reach_api(home))


def own_api(home: Path) -> Api | None:
    """The API that the user has configured, unless that is only the local server's address from `nightdesk env`."""
    configured, local = configured_api(), LocalServer(home).api()
    if configured and local and (configured.url == local.url or configured.login == local.login):
        return None
    return configured


def reach_api(home: Path) -> Api:
    """An API that answers."""
    api = own_api(home)
    if api is None:
        return LocalServer(home).ensure()
    if problem := api.problem():
        raise SetupError(
            f"The Prefect API at {api.url}, from {api.origin}, {problem}. "
            "Start or mend it, or remove that setting and nightdesk runs a local server."
        )
    return api


def variables(api: Api) -> dict[str, str]:
    """What a process needs in its environment to run flows against `api`."""
    chosen = {name: os.environ.get(name) or value for name, value in NO_TELEMETRY.items()} | api.settings | HEARTBEAT
    if api.origin is None and any(name.lower() in ("http_proxy", "all_proxy") for name in os.environ):
        unproxied = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "").split(",")
        chosen["no_proxy"] = ",".join(dict.fromkeys(filter(None, [*unproxied, "127.0.0.1"])))
    return chosen


def use(api: Api) -> None:
    """Have Prefect use `api`, in this process and those that it starts."""
    wanted = {name: os.environ.get(name) or value for name, value in QUIET.items()} | variables(api)
    if "prefect.context" in sys.modules and wanted.items() <= os.environ.items():
        return
    os.environ.update(wanted)
    # Prefect reads .env, prefect.toml and pyproject.toml from the working directory as it loads. A cloned
    # repository could redirect it that way, or name a logging config that runs code, so it loads from elsewhere.
    with tempfile.TemporaryDirectory() as empty, chdir(empty):
        loaded = "prefect.context" in sys.modules
        import_module("prefect.main")
        if loaded:
            import_module("prefect.context").refresh_global_settings_context()
