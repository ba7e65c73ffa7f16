"""Runs one target under atheris: `python -m tests.fuzz.runner TARGET SECONDS FOLDER`."""

import json
import logging
import os
import runpy
import signal
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

SLOW_SECONDS = 5
"""Of CPU, for an input of at most MAX_LENGTH bytes."""
MAX_LENGTH = 4096


class TooSlow(BaseException):
    pass


class Run:
    """Goes on after a finding, and keeps the shortest input for each place that fails."""

    def __init__(self, check, seconds, folder):
        self.check, self.seconds, self.folder = check, seconds, folder
        self.tally = read_tally(folder)
        self.started = self.saved = time.process_time()

    def __call__(self, data):
        from nightdesk.errors import NightdeskError

        signal.setitimer(signal.ITIMER_PROF, SLOW_SECONDS)
        try:
            with suppress(NightdeskError):
                self.check(data)
        except (Exception, TooSlow) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self.keep(data, error)
        self.tally["executions"] += 1
        if (now := time.process_time()) - self.saved > 1:
            self.tally["cpu_seconds"] += now - self.saved
            self.saved = now
            (self.folder / "tally.new").write_text(json.dumps(self.tally))
            (self.folder / "tally.new").replace(self.folder / "tally.json")
            if now - self.started >= self.seconds:
                os._exit(0)  # libFuzzer's own limit counts the clock, which says little on a busy machine

    def keep(self, data, error):
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename]
        place = "" if isinstance(error, TooSlow) else f"-{Path(frames[-1].filename).stem}-{frames[-1].lineno}"
        path = self.folder / "findings" / f"{type(error).__name__}{place}"
        if not path.exists() or len(data) < path.stat().st_size:
            path.write_bytes(data)
            path.with_suffix(".txt").write_text("".join(traceback.format_exception(error)), errors="replace")


def read_tally(folder):
    path = folder / "tally.json"
    return json.loads(path.read_text()) if path.exists() else {"cpu_seconds": 0, "executions": 0}


def _too_slow(*_):
    raise TooSlow


def main(name, seconds, folder):
    import atheris

    runpy.run_path(str(Path(__file__).parents[1] / "support" / "guard" / "sitecustomize.py"))
    with atheris.instrument_imports(include=["nightdesk"], enable_loader_override=False):
        target = import_module(f"tests.fuzz.targets.{name}")
    for part in ("corpus", "findings"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.SEEDS):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    words = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in target.WORDS)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in words))
    os.environ["NIGHTDESK_HOME"] = str(folder / "home")
    os.fsync = lambda _: None  # waiting for the disk finds nothing
    logging.disable()
    signal.signal(signal.SIGPROF, _too_slow)
    flags = [f"-dict={folder}/words", f"-max_len={MAX_LENGTH}", f"-artifact_prefix={folder}/findings/"]
    atheris.Setup([name, str(folder / "corpus"), *flags, "-report_slow_units=1200"], Run(target.check, seconds, folder))
    atheris.Fuzz()


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), Path(sys.argv[3]))
