"""Points Prefect at the user's own API, or else at the local server."""

import logging
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from importlib import import_module
from pathlib import Path
from urllib.request import getproxies

from nightdesk.errors import SetupError
from nightdesk.server.api import USE_LOCAL_SERVER, Api, configured_api
from nightdesk.server.catalog import HEARTBEAT
from nightdesk.server.local import NO_TELEMETRY, LocalServer

log = logging.getLogger(__name__)

QUIET = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL", "PREFECT_INTERNAL_LOGGING_LEVEL": "CRITICAL"}
_FOR_THE_LOCAL_SERVER = {  # it has no CSRF tokens, and runs our own Prefect
    "PREFECT_CLIENT_CSRF_SUPPORT_ENABLED": "false",
    "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
}
"""Spares each client some requests. Not for `env`: a shell may turn to another API."""


def connect(home: Path) -> None:
    """Call this before importing a flow. It starts the local server if that is needed."""
    use(reach_api(home))


@contextmanager
def connecting(home: Path) -> Iterator[None]:
    """As `connect`, but a local server starts while Prefect and whatever the block imports are loading."""
    if own_api(home):
        connect(home)
        yield
        return
    with LocalServer(home).starting() as api:
        use(api)
        yield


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
    if api.is_cloud and api.origin != "PREFECT_API_URL":  # a login of long ago may be forgotten
        log.warning("Questions and reports go to Prefect Cloud, as %s says. %s", api.origin, USE_LOCAL_SERVER)
    return api


def variables(api: Api) -> dict[str, str]:
    """What a process needs in its environment to run flows against `api`."""
    chosen = {name: os.environ.get(name) or value for name, value in NO_TELEMETRY.items()} | api.settings | HEARTBEAT
    return chosen | _without_proxy_for_loopback() if api.origin is None else chosen


def _without_proxy_for_loopback() -> dict[str, str]:
    """Variables that keep Prefect's calls to the local server from going to a proxy."""
    proxies = getproxies()
    if not proxies.keys() & {"http", "all"}:
        return {}
    exempt = [host for host in proxies.pop("no", "").split(",") if host]
    chosen = {"no_proxy": ",".join(dict.fromkeys([*exempt, "127.0.0.1"]))}
    # On macOS and Windows, any such variable hides the system's proxy, which must therefore be passed on too.
    already_set = {name.lower() for name in os.environ}
    for scheme, proxy in proxies.items():
        if f"{scheme}_proxy" not in already_set:
            chosen[f"{scheme}_proxy"] = proxy
    return chosen


def use(api: Api) -> None:
    """Have Prefect use `api`, in this process and those that it starts."""
    wanted = {name: os.environ.get(name) or value for name, value in QUIET.items()} | variables(api)
    if api.origin is None:
        wanted |= _FOR_THE_LOCAL_SERVER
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
