"""Finds slots of the global limit that nobody holds. A server that keeps leases in memory leaks them at a restart."""

import time

import httpx

from nightdesk.errors import SetupError
from nightdesk.server.api import Api
from nightdesk.storage.leases import Leases
from nightdesk.text import count

LIMIT_NAME = "nightdesk-investigations"
LEASE_PREFIX = "slot:"
_PATH = f"/v2/concurrency_limits/{LIMIT_NAME}"


def check_slots(api: Api, leases: Leases, *, repair: bool = False) -> str:
    """Say how the slots stand. Raises SetupError if some have leaked and are not to be repaired."""
    try:
        with api.client() as client:
            return _check(client, leases, repair)
    except httpx.HTTPError as error:
        raise SetupError(f"The limit {LIMIT_NAME} cannot be checked: {error}") from None


def _check(client: httpx.Client, leases: Leases, repair: bool) -> str:
    for pause in (0, 2):  # a run notes its slot a moment after it takes it
        time.sleep(pause)
        response = client.get(_PATH)
        if response.status_code == httpx.codes.NOT_FOUND:
            return "No investigation has taken a slot yet."
        limit = response.raise_for_status().json()
        held = len(leases.living(LEASE_PREFIX)) + len(leases.dead(LEASE_PREFIX))  # the next run frees a dead one's
        if (leaked := limit["active_slots"] - held) <= 0:
            return f"{limit['active_slots']} of {count(limit['limit'], 'slot')} in use."
    if not repair:
        raise SetupError(
            f"{count(leaked, 'slot')} of {limit['limit']} taken by no run that this ledger knows. "
            "Unless someone with another ledger shares the server, run `nightdesk doctor --repair`."
        )
    client.patch(_PATH, json={"active_slots": held}, headers=_csrf_headers(client)).raise_for_status()
    return f"Gave back {count(leaked, 'leaked slot')}."


def _csrf_headers(client: httpx.Client) -> dict[str, str]:
    response = client.get("/csrf-token", params={"client": "nightdesk"})
    if not response.is_success:  # the server does not ask for one
        return {}
    return {"Prefect-Csrf-Token": response.json()["token"], "Prefect-Csrf-Client": "nightdesk"}
