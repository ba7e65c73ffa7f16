"""Prefect's global limit on investigations, taken so that a dead holder's slot comes back at once.

Prefect's own `concurrency()` backs off for up to 30 s while a slot stands free, and leaves a killed run's slot taken
until its lease runs out. So we lease through the client, and note each lease in the ledger, which knows who is alive.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count
from uuid import UUID

import httpx
from prefect.client.orchestration import PrefectClient, get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitCreate
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.runtime import flow_run
from prefect.states import Crashed

from nightdesk.batch import DEFAULT_CONCURRENCY
from nightdesk.blocks.budget import Budget
from nightdesk.errors import NightdeskError, SetupError
from nightdesk.server.slots import LEASE_PREFIX, LIMIT_NAME
from nightdesk.settings.project import Project
from nightdesk.storage.leases import Lease, Leases

log = logging.getLogger(__name__)

LEASE_SECONDS = 60  # the least that Prefect allows
SERVER_AWAY_SECONDS = 300


async def ensure_limit() -> None:
    """Create the limit if it is missing. A number that the user has changed stays."""
    async with get_client() as client:
        with suppress(ObjectAlreadyExists):
            limit = GlobalConcurrencyLimitCreate(name=LIMIT_NAME, limit=DEFAULT_CONCURRENCY)
            await client.create_global_concurrency_limit(limit)


async def concurrency_limit() -> int:
    """How many investigations may run at once. A batch starts this many items side by side."""
    async with get_client() as client:
        try:
            found = await client.read_global_concurrency_limit_by_name(LIMIT_NAME)
        except ObjectNotFound:
            return DEFAULT_CONCURRENCY
    return max(1, found.limit)  # at a limit of 0, one item waits for a slot until the limit is raised


@asynccontextmanager
async def slot(project: Project) -> AsyncIterator[None]:
    leases = Leases.of(project)
    async with get_client() as client:
        lease_id, noted = await _wait_for_slot(client, leases)
        keeper = asyncio.create_task(_keep_renewing(client, lease_id, project))
        try:
            yield
        finally:
            keeper.cancel()
            with noted, suppress(httpx.HTTPError):  # the lease runs out by itself
                await client.release_concurrency_slots_with_lease(lease_id)


async def _wait_for_slot(client: PrefectClient, leases: Leases) -> tuple[UUID, Lease]:
    started = answered = time.monotonic()
    for attempt in count():
        try:
            if held := await _try_to_take(client, leases):
                break
            answered = time.monotonic()
        except httpx.TransportError:  # the server may be restarting
            if time.monotonic() - answered > SERVER_AWAY_SECONDS:
                raise SetupError("The Prefect API stopped answering. Run `nightdesk doctor`.") from None
        if not attempt:
            log.info("Waiting for a slot: other investigations hold them all.")
        await asyncio.sleep(min(1, 0.1 + (time.monotonic() - started) / 20))
    assert held
    return held


async def _try_to_take(client: PrefectClient, leases: Leases) -> tuple[UUID, Lease] | None:
    await _release_dead_slots(client, leases)
    try:
        response = await client.increment_concurrency_slots_with_lease([LIMIT_NAME], 1, "concurrency", LEASE_SECONDS)
    except httpx.HTTPStatusError as error:
        if error.response.status_code == httpx.codes.LOCKED:
            return None
        raise SetupError(f"Prefect refused a slot of {LIMIT_NAME}: {error}. Run `nightdesk doctor`.") from None
    lease_id, limits = UUID(response.json()["lease_id"]), response.json()["limits"]
    if not limits:  # Prefect would let everyone through
        await ensure_limit()
        return await _try_to_take(client, leases)
    noted = leases.take(f"{LEASE_PREFIX}{lease_id}", note=f"{flow_run.id} {flow_run.run_count}")
    # A holder whose lease ran out, while the server was down or the laptop slept, still counts.
    if noted and len(leases.living(LEASE_PREFIX)) <= limits[0]["limit"]:
        return lease_id, noted
    if noted:
        noted.release()
    await client.release_concurrency_slots_with_lease(lease_id)
    return None


async def _keep_renewing(client: PrefectClient, lease_id: UUID, project: Project) -> None:
    """Renew the lease, and pick up a cap that was edited in the UI."""
    while True:
        await asyncio.sleep(LEASE_SECONDS / 4)
        with suppress(httpx.HTTPError):
            await client.renew_concurrency_lease(lease_id, LEASE_SECONDS)
        with suppress(httpx.HTTPError, NightdeskError):
            (await Budget.current()).applied_to(str(project.root))


async def _release_dead_slots(client: PrefectClient, leases: Leases) -> None:
    for name, note in leases.dead(LEASE_PREFIX).items():
        if noted := leases.take(name, note):
            with noted, suppress(ObjectNotFound, ValueError):
                await client.release_concurrency_slots_with_lease(UUID(name.removeprefix(LEASE_PREFIX)))
                run_id, run_count = note.split()
                dead = await client.read_flow_run(UUID(run_id))
                if dead.state and dead.state.is_running() and dead.run_count == int(run_count):  # else it was retried
                    await client.set_flow_run_state(dead.id, Crashed(message="Its process died."), force=True)
