"""Runs the trials. Progress and findings go to stderr, and the figures to stdout as JSON."""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import uuid
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import sqlalchemy as sa

from benchmarks.faults import with_own_mounts
from benchmarks.faults.attempt import DISK_BYTES, ENVIRONMENT
from benchmarks.faults.audit import COUNTERS
from benchmarks.faults.services import PROVIDERS
from benchmarks.faults.trial import Trial
from benchmarks.faults.work import JOBS
from nightdesk.server.connect import QUIET, variables
from nightdesk.server.local import LocalServer
from tests.support.postgres import Postgres, postgres_programs

TRIALS = 108
"""Three times every pairing of a job, a provider and a ledger."""


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=range(TRIALS), help=f"default: 0 to {TRIALS - 1}")
    parser.add_argument("--verbose", action="store_true", help="show what every attempt printed")
    parser.add_argument("--tmpfs", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--postgres", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.postgres is None:
        sys.exit(run_with_postgres())
    for name in list(os.environ):  # no key, address or ledger of the user's may reach a trial
        if name.startswith(("NIGHTDESK_", "PREFECT_", "ANTHROPIC_")) or name.upper().endswith(("_KEY", "_PROXY")):
            del os.environ[name]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the Prefect server is stopped too
    with tempfile.TemporaryDirectory() as scratch:
        trials = run_trials(Path(scratch).resolve(), arguments)
    print(json.dumps(list(figures(trials, arguments.tmpfs)), indent=1))


def run_with_postgres():
    """Run this program again, with mounts of its own if it can. PostgreSQL cannot be started from in there."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        url = ""
        if programs := postgres_programs():
            server = Postgres(programs)
            stack.callback(server.stop)
            server.start()
            url = server.new_database()
        else:
            print("PostgreSQL is not installed, so every trial uses SQLite.", file=sys.stderr)
        again = [sys.executable, "-m", __package__, *sys.argv[1:], f"--postgres={url}"]
        trials = stack.enter_context(
            subprocess.Popen(with_own_mounts([*again, "--tmpfs"], tempfile.gettempdir()) or again)
        )
        try:
            return trials.wait()
        except KeyboardInterrupt:
            trials.terminate()
            return trials.wait()


def new_trial(seed, disk, scratch, api, postgres):
    job, round_number = JOBS[seed % len(JOBS)], seed // len(JOBS)
    provider = "Anthropic" if job.needs_anthropic else list(PROVIDERS)[round_number % len(PROVIDERS)]
    ledger_url = new_database(postgres) if postgres and (seed + round_number) % 2 else None
    return Trial(seed, job, disk, scratch, api, provider=provider, ledger_url=ledger_url)


def new_database(url):
    name = f"trial_{uuid.uuid4().hex}"
    with sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool).connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    return str(sa.make_url(url).set(database=name))


def run_trials(scratch, arguments):
    os.environ |= ENVIRONMENT | QUIET | {"PREFECT_HOME": str(scratch / "prefect")}
    server, disk, trials = LocalServer(scratch), scratch / "disk", []
    disk.mkdir()
    if arguments.tmpfs:
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES}", "none", disk], check=True)
    try:
        os.environ |= variables(api := server.ensure())
        for seed in arguments.seeds:
            trials.append(trial := new_trial(seed, disk, scratch, api, arguments.postgres).run())
            print(trial.account(arguments.verbose), file=sys.stderr, flush=True)
    except KeyboardInterrupt:
        print("Interrupted. The figures are of the trials that ended.", file=sys.stderr)
    finally:
        server.stop()
        if arguments.tmpfs:
            subprocess.run(["umount", disk], check=False)
    return trials


def figures(trials, on_tmpfs):
    for counter in COUNTERS:
        yield {"name": counter, "value": sum(len(trial.found[counter]) for trial in trials), "at_most": 0}
    yield {"name": "trials", "value": len(trials), "note": f"full disk: {'a tmpfs' if on_tmpfs else 'RLIMIT_FSIZE'}"}
    for name, value in sorted(sum((trial.seen for trial in trials), Counter()).items()):
        yield {"name": name, "value": value}


main()
