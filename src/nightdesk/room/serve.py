"""The process of the reading room. `nightdesk.room.process` starts it."""

import socket
import sys
import time
from pathlib import Path

import psutil
import uvicorn

from nightdesk.room.app import create_app
from nightdesk.room.process import RoomProcess, RoomRecord
from nightdesk.server.worker import Worker

IDLE_SECONDS = 24 * 3600


class RoomServer(uvicorn.Server):
    """Exits after a day with no visit, unless the project is up or work that it started is under way."""

    def __init__(self, room: RoomProcess, record: RoomRecord) -> None:
        app = create_app(Path(record.project), room.folder, record.token)
        super().__init__(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2, proxy_headers=False))
        self._worker = Worker.of(room.home, Path(record.project)).daemon
        self._last_used, self._requests_seen = time.monotonic(), 0

    async def on_tick(self, counter: int) -> bool:
        now = time.monotonic()
        if self.server_state.total_requests != self._requests_seen:
            self._last_used, self._requests_seen = now, self.server_state.total_requests
        if now - self._last_used > IDLE_SECONDS:
            if not self._worker.process() and not psutil.Process().children():
                return True
            self._last_used = now
        return await super().on_tick(counter)


def _listen(record: RoomRecord) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", record.port))
    except OSError:
        if record.port_is_required:
            sys.exit(f"port {record.port} is taken, or not allowed. Choose another")
        return socket.create_server(("127.0.0.1", 0))


def main(room: RoomProcess) -> None:
    record = room.record()
    assert record, "it is written before this process starts"
    listener = _listen(record)
    room.save(record.model_copy(update={"port": listener.getsockname()[1]}))
    server = RoomServer(room, record)
    room.ready.touch()
    server.run([listener])


if __name__ == "__main__":
    main(RoomProcess(Path(sys.argv[1])))
