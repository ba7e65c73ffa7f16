"""`python -m benchmarks [NAME...] [--data FOLDER]` runs every module here that has a `run`."""

import argparse
import os
import pkgutil
import tempfile
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", help="benchmarks to run (default: all)")
    parser.add_argument("--data", type=Path, default=HERE.parents[1] / "shared" / "data", help="the data sets' folder")
    arguments = parser.parse_args()
    found = [module.name for module in pkgutil.iter_modules([str(HERE)]) if module.name != "__main__"]
    if unknown := set(arguments.names) - set(found):
        parser.error(f"no benchmark is named {', '.join(sorted(unknown))}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode, as the peers do
    for name in arguments.names or found:
        if run := getattr(import_module(f"benchmarks.{name}"), "run", None):
            print(f"\n{name}", flush=True)
            with tempfile.TemporaryDirectory() as home:
                os.environ["NIGHTDESK_HOME"] = home
                report(run, arguments.data)


def report(run, data):
    try:
        figures = run(data)
    except FileNotFoundError as error:
        if data.is_dir():
            raise
        print(f"  skipped: {error.filename} is missing; docs/benchmarks.md describes the data sets")
        return
    for figure in figures:
        print(f"  {figure.name:<64} {figure.value:>8.3f}  {figure.verdict:<22} {figure.note}".rstrip(), flush=True)


main()
