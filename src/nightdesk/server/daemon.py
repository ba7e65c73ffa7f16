"""A background process of ours, which outlives the command that starts it."""

import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from nightdesk.processes import DETACHED
from nightdesk.secrets import scrub
from nightdesk.storage.files import write_file

MAX_LOG_BYTES = 10 * 2**20


@dataclass(frozen=True)
class Daemon:
    """`python -m module folder`. The folder holds its process id and log, and is its working directory."""

    module: str
    folder: Path

    @property
    def log_path(self) -> Path:
        return self.folder / "log.txt"

    def process(self) -> psutil.Process | None:
        """The process, if it is running. Process ids are reused, so the command line must be ours too."""
        with suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int((self.folder / "pid").read_text()))
            if process.cmdline()[-2:] == [self.module, str(self.folder)]:
                return process
        return None

    def start(self, environment: Mapping[str, str]) -> None:
        self.trim_log()
        (self.folder / "stopped").unlink(missing_ok=True)
        with self.log_path.open("ab") as log:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "nightdesk.launch", self.module, str(self.folder)],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **DETACHED,
            )
        write_file(self.folder / "pid", str(child.pid))
        while child.poll() is None and not self.process():  # its command line shows a moment after it starts
            time.sleep(0.01)
        threading.Thread(target=child.wait, daemon=True).start()  # or it would linger as a zombie while we live

    def stop(self, patience: float = 20) -> bool:
        """Stop it, and say whether it was running."""
        if process := self.process():
            (self.folder / "stopped").touch()
            end(process, patience)
        return process is not None

    def was_stopped(self) -> bool:
        """Whether it was asked to end. Each daemon looks for this, as Windows has no signal to ask it with."""
        return (self.folder / "stopped").exists()

    def trim_log(self) -> None:
        """Move a long log aside. This is safe while the process runs, because it only appends."""
        if self.log_path.exists() and self.log_path.stat().st_size > MAX_LOG_BYTES:
            shutil.copy(self.log_path, self.folder / "log.old.txt")
            os.truncate(self.log_path, 0)

    def last_log_line(self) -> str:
        """The last line of its log, and where the rest is."""
        with self.log_path.open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - 2000))
            lines = log.read().decode(errors="replace").strip().splitlines()
        return scrub(f"{lines[-1] if lines else 'it said nothing'} (see {self.log_path})")


def end(process: psutil.Process, patience: float) -> None:
    """Ask a process to stop, and kill whatever is left of it and its descendants after `patience` seconds."""
    family = [process]
    with suppress(psutil.NoSuchProcess):
        family += [child for child in process.children(recursive=True) if not _is_daemon(child)]
        if sys.platform != "win32":  # where this would kill it outright
            process.terminate()
    _wait([process], patience)
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    _wait(family, 5)


def _is_daemon(process: psutil.Process) -> bool:
    """Whether it is a daemon of ours. A worker may have restarted the server, which other projects share."""
    with suppress(psutil.Error):
        return " ".join(process.cmdline()[1:4]).startswith("-P -m nightdesk.")
    return False


def _wait(processes: list[psutil.Process], seconds: float) -> None:
    for _ in range(int(seconds * 10)):
        processes = [process for process in psutil.wait_procs(processes, 0.1)[1] if not _is_zombie(process)]
        if not processes:
            return


def _is_zombie(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
