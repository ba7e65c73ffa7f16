"""A project's reading room, as seen from the commands that start and stop it."""

import json
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil
from filelock import FileLock
from pydantic import BaseModel, ValidationError

from nightdesk.errors import SetupError
from nightdesk.server.daemon import Daemon
from nightdesk.storage.files import write_file
from nightdesk.text import digest

START_SECONDS = 120


class RoomRecord(BaseModel):
    """The port and the token outlast a restart, so that a bookmark goes on working."""

    project: str
    token: str
    port: int = 0
    port_is_required: bool = False


class RoomProcess:
    def __init__(self, folder: Path) -> None:
        self.folder, self.home = folder, folder.parents[1]
        self.daemon = Daemon("nightdesk.room.serve", folder)
        self.ready = folder / "ready"

    @classmethod
    def of(cls, home: Path, root: Path) -> Self:
        return cls(home / "rooms" / digest(str(root), length=12))

    @classmethod
    def all_under(cls, home: Path) -> list[Self]:
        return [cls(folder) for folder in sorted((home / "rooms").glob("*"))]

    def record(self) -> RoomRecord | None:
        with suppress(OSError, ValidationError):
            return RoomRecord.model_validate_json((self.folder / "room.json").read_bytes())
        return None

    def save(self, record: RoomRecord) -> None:
        write_file(self.folder / "room.json", json.dumps(record.model_dump()))

    def address(self, page: str = "/", *, sign_in: bool = True) -> str:
        record = self.record()
        assert record, "only a room that was started has an address"
        return f"http://127.0.0.1:{record.port}{page}" + (f"?token={record.token}" if sign_in else "")

    def ensure(self, root: Path, port: int | None = None) -> bool:
        """Start it unless it is running, and wait until it listens. Says whether it had to be started."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(f"Cannot write {self.folder}: {error.strerror}. Set NIGHTDESK_HOME elsewhere.") from None
        with FileLock(self.folder / "start.lock"):
            record, process = self.record(), self.daemon.process()
            if record and process and port in (None, record.port) and not _needs_our_variables(process):
                return False
            self.daemon.stop()
            self.ready.unlink(missing_ok=True)
            record = record or RoomRecord(project=str(root), token=secrets.token_urlsafe(24))
            self.save(record.model_copy(update={"port": port or record.port, "port_is_required": bool(port)}))
            self.daemon.start(os.environ | {"NIGHTDESK_HOME": str(self.home)})
            self._wait_until_ready()
        return True

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.ready.exists():
            if not self.daemon.process() or time.monotonic() > deadline:
                self.daemon.stop()
                raise SetupError(f"The reading room did not start: {self.daemon.last_log_line()}.")
            time.sleep(0.05)


def _needs_our_variables(room: psutil.Process) -> bool:
    """Whether a key or a setting was exported since the room started. Work under way is never cut off for that."""
    theirs = room.environ()
    ours = [name for name in os.environ if name.endswith(("_API_KEY", "_BASE_URL")) or name.startswith("NIGHTDESK_")]
    differs = any(os.environ[name] != theirs.get(name) for name in ours if name != "NIGHTDESK_HOME")
    return differs and not room.children()
