"""Leases, locks and rate limits, kept in the ledger so that they hold across processes and machines."""

import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from nightdesk.errors import SetupError
from nightdesk.settings.project import Project
from nightdesk.storage.database import Database, leases, read_meta, write_meta

log = logging.getLogger(__name__)

LEASE_SECONDS = 60.0
"""How long a lease from another machine outlives its last heartbeat. On this machine we ask if its process lives."""

_left_in_ledger: set[str] = set()
"""Tokens that were released while the ledger could not be written. This process must not wait for them."""


class Lease:
    """Held until released, or until its process dies. A context manager."""

    def __init__(self, database: Database, name: str, token: str) -> None:
        self.name, self._database, self._token = name, database, token
        self.row = (leases.c.name == name) & (leases.c.token == token)
        self._released = threading.Event()
        threading.Thread(target=self._heartbeat, daemon=True).start()

    def release(self) -> None:
        self._released.set()
        try:
            with self._database.writing() as connection:
                connection.execute(leases.delete().where(self.row))
        except SetupError as error:
            _left_in_ledger.add(self._token)
            log.debug("For others, the lease %s lapses when this process ends: %s", self.name, error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _heartbeat(self) -> None:
        while not self._released.wait(LEASE_SECONDS / 4):
            with suppress(SetupError), self._database.writing() as connection:
                connection.execute(leases.update().where(self.row).values(expires_at=time.time() + LEASE_SECONDS))


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database

    @classmethod
    def of(cls, project: Project) -> Self:
        return cls(Database.at(project.ledger_url))

    def take(self, name: str, note: str = "") -> Lease | None:
        """The lease, or None while someone who is alive has it, in this process or another."""
        token = uuid.uuid4().hex
        with self._database.writing() as connection:
            holder = connection.execute(leases.select().where(leases.c.name == name)).first()
            if holder and _alive(holder):
                return None
            connection.execute(leases.delete().where(leases.c.name == name))
            connection.execute(
                leases.insert().values(
                    name=name,
                    token=token,
                    machine=_machine(),
                    process=_process(os.getpid()),
                    expires_at=time.time() + LEASE_SECONDS,
                    note=note,
                )
            )
        return Lease(self._database, name, token)

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Block until the lease is ours. For short work only."""
        while not (lease := self.take(name)):
            time.sleep(0.05)
        with lease:
            yield

    def is_taken(self, name: str) -> bool:
        return name in self.living(name)

    def living(self, prefix: str) -> dict[str, str]:
        """The notes of the leases whose names start with `prefix`, by name."""
        return {row.name: row.note for row in self._starting(prefix) if _alive(row)}

    def dead(self, prefix: str) -> dict[str, str]:
        return {row.name: row.note for row in self._starting(prefix) if not _alive(row)}

    def _starting(self, prefix: str) -> list[sa.Row[Any]]:
        with self._database.reading() as connection:
            return list(connection.execute(leases.select().where(leases.c.name.startswith(prefix, autoescape=True))))

    def try_pace(self, name: str, interval: float) -> float:
        """Return 0 if `name` last happened `interval` seconds ago, and note that it happens now; else the wait."""
        with self._database.writing() as connection:
            now = time.time()
            since = now - float(read_meta(connection, f"turn:{name}") or 0)
            if -interval < since < interval:  # a time far in the future means that the clock was put back
                return interval - since
            write_meta(connection, f"turn:{name}", repr(now))
        return 0

    async def pace(self, name: str, interval: float) -> None:
        """Return at least `interval` seconds after the last caller did, on any machine."""
        import asyncio  # slow to import, and commands that only read never wait

        while interval and (wait := self.try_pace(name, interval)):
            await asyncio.sleep(wait)


def living_leases(connection: sa.Connection) -> list[sa.Row[Any]]:
    return [row for row in connection.execute(leases.select()) if _alive(row)]


def _alive(lease: sa.Row[Any]) -> bool:
    if lease.token in _left_in_ledger:
        return False
    if lease.machine == _machine():
        return bool(lease.process == _process(int(lease.process.partition(":")[0])))
    return bool(lease.expires_at > time.time())


@cache
def _machine() -> str:
    """Names the processes that this one can see. A host name is not enough, as containers can share one."""
    try:
        return f"{socket.gethostname()}:{Path('/proc/self/ns/pid').readlink()}:{_boot_id()}"
    except OSError:
        return socket.gethostname()


def _boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def _process(pid: int) -> str | None:
    """Names a running process. The start time tells it from a later one with the same id."""
    import psutil

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # On Linux the start time moves with the wall clock, but its distance from boot does not.
        return f"{pid}:{process.create_time() - (psutil.boot_time() if psutil.LINUX else 0):.2f}"
    except psutil.Error:
        return None
