"""`python -m tests.fuzz [TARGET...]` fuzzes our parsers, resuming where it stopped. It needs atheris installed."""

import argparse
import subprocess
import sys
from pathlib import Path

import platformdirs

from tests.fuzz.runner import read_tally
from tests.fuzz.targets import NAMES


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(NAMES)} (default: all)")
    parser.add_argument("--seconds", type=float, default=600, help="of CPU for each target (default: 600)")
    parser.add_argument("--folder", type=Path, default=platformdirs.user_cache_path("nightdesk-fuzz"))
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(NAMES):
        parser.error(f"no target is named {', '.join(sorted(unknown))}")
    clean = [fuzz(name, arguments.seconds, arguments.folder.resolve() / name) for name in arguments.targets or NAMES]
    sys.exit(not all(clean))


def fuzz(name, seconds, folder):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-m", "tests.fuzz.runner", name, str(seconds), folder]
        stopped = subprocess.run(command, stdout=log, stderr=log).returncode
    tally, findings = read_tally(folder), sorted(path for path in folder.glob("findings/*") if not path.suffix)
    print(f"{name}: {tally['executions']:,} inputs in {tally['cpu_seconds']:.0f} s of CPU so far", flush=True)
    for path in findings:
        print(f"  fails on {path}; delete it once that is mended")
    if stopped:
        print(f"  stopped early; see {folder / 'log'}")
    return not (findings or stopped)


main()
