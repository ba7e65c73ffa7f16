"""One run of a real command, in a process of its own that a fault strikes from within."""

import errno
import itertools
import multiprocessing
import os
import re
import resource
import runpy
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
GUARD = REPOSITORY / "tests" / "support" / "guard"
runpy.run_path(str(GUARD / "sitecustomize.py"))

ENVIRONMENT = {
    "PYTHONPATH": os.pathsep.join(map(str, [GUARD, REPOSITORY])),
    "HF_HUB_OFFLINE": "1",
    "PREFECT_LOGGING_TO_API_ENABLED": "false",
    "NIGHTDESK_STAGGER_SECONDS": "0",
    "NIGHTDESK_ARXIV_DELAY_SECONDS": "0",
    "NIGHTDESK_RETRY_SECONDS": "0.01",
}
DISK_BYTES = 16 * 2**20
BALLAST = "ballast"
PATIENCE_SECONDS = 300
_CHANGES = {"os.rename", "os.link", "os.remove", "os.mkdir"}

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([f"{__package__}.preload"])


@dataclass(frozen=True)
class Strike:
    """What happens, and when: `calls` function calls after the process begins its `write`th change to a file."""

    kind: str
    """kill, or full."""
    write: int
    calls: int = 0
    spare_bytes: int = 0
    seconds: float | None = None
    """How long the disk stays full. None for the rest of the attempt."""
    near: str = ""
    """Count only the changes that are described so, such as `os.rename queue.md`."""


class Attempt:
    """`sabotage` is called in the new process first. Tests of this harness use it to plant a bug."""

    def __init__(self, arguments, variables, disk, strike=None, sabotage=None):
        self._output, self._writer = _forks.Pipe(duplex=False)
        self._process = _forks.Process(target=_run, args=(arguments, variables, disk, strike, sabotage, self._writer))
        self._disk, self.printed, self.exit_code = disk, "", None

    def run(self):
        self._process.start()
        self._writer.close()
        watchdog = threading.Timer(PATIENCE_SECONDS, self._process.terminate)
        watchdog.start()
        try:
            with self._output, open(self._output.fileno(), errors="replace", closefd=False) as output:
                self.printed = output.read()
            self._process.join()
        finally:
            watchdog.cancel()
            self._process.kill()
            (self._disk / BALLAST).unlink(missing_ok=True)
        self.exit_code = self._process.exitcode

    def kill(self):
        self._process.kill()

    def noted(self, what):
        return re.findall(rf"\[harness\] {what} (.*)", self.printed)


def _run(arguments, variables, disk, strike, sabotage, output):
    from nightdesk.cli.main import main

    os.dup2(output.fileno(), 1)
    os.dup2(output.fileno(), 2)
    sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1)  # the old ones may believe that they write to a file
    os.environ |= variables
    if sabotage:
        sabotage()
    writes = _watch_writes(disk, strike, (arguments[1], variables["NIGHTDESK_HOME"]))
    try:
        main(arguments)
    finally:
        _note(f"ended after {next(writes)} writes and {time.process_time():.1f} s of CPU")


def _watch_writes(disk, strike, folders):
    """Counts each change to a file in `folders` and each commit to the ledger, just before it is made."""
    import sqlalchemy as sa

    writes = itertools.count()

    def before(what):
        if what.startswith(strike.near if strike else "") and next(writes) == (strike and strike.write):
            _after_calls(strike.calls, lambda: _strike(strike, disk, what))

    def audit(event, arguments):
        if event in _CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            path = str(arguments[1] if event in ("os.rename", "os.link") else arguments[0])
            if path.startswith(folders) and not (event == "os.mkdir" and Path(path).exists()):
                before(f"{event} {Path(path).name}")

    sys.addaudithook(audit)
    sa.event.listen(sa.Engine, "commit", lambda _: before("a commit to the ledger"))
    return writes


def _after_calls(calls, action):
    passed = itertools.count(1)

    def on_call(frame, event, _):
        if event in ("call", "c_call") and next(passed) >= calls:
            sys.setprofile(None)
            action()

    sys.setprofile(on_call)


def _strike(strike, disk, place):
    _note(f"{strike.kind} near {place}")
    if strike.kind == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    make_room = _fill(disk, strike.spare_bytes) if disk.is_mount() else _limit_file_size(strike.spare_bytes)
    if strike.seconds is not None:
        threading.Timer(strike.seconds, make_room).start()


def _fill(disk, spare_bytes):
    usage = os.statvfs(disk)
    assert usage.f_blocks * usage.f_frsize <= DISK_BYTES, "only our own small file system may be filled"
    with (disk / BALLAST).open("wb", buffering=0) as ballast:
        try:
            while True:
                ballast.write(bytes(2**20))
        except OSError as error:
            assert error.errno == errno.ENOSPC
        ballast.truncate(max(0, ballast.tell() - spare_bytes))
    return (disk / BALLAST).unlink


def _limit_file_size(size):
    """Writes fail with EFBIG instead of ENOSPC."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, before)


def _note(text):
    with suppress(OSError):
        os.write(2, f"[harness] {text}\n".encode())
