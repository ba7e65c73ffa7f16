"""The worst files that fit each limit. `python -m tests.fuzz.limits READER SHAPE` reads one under a memory cap."""

import gc
import logging
import math
import multiprocessing
import resource
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

import psutil

from nightdesk.errors import InputError
from nightdesk.settings.project import load_project

MEMORY = 2**30
CPU_SECONDS = 60
PAST = "too-large"
UNCOUNTED = "-too-many"
"""After a shape's name: as many as fit in the limit on size, whatever the limit on their number."""


class Shape(NamedTuple):
    """The unit is repeated until the file is as large as it may be, or the limit that `most` names is near."""

    start: str
    unit: str
    end: str = ""
    most: str | None = None
    each: int = 1
    """How much one unit counts towards that limit."""


@dataclass(frozen=True)
class Reader:
    file: str
    limit: str
    read: Callable
    shapes: dict


def _ours(name):
    return resolve_name(f"nightdesk.{name}")


def _queue(root, path):
    _ours("queuefile.file:add_item")(load_project(root), _ours("queuefile.lines:QueueItem")("quick", "Why?"))


def _settings(root, path):
    load_project(root)


def _list(root, path):
    _ours("papers.registry.intake:merge")(_ours("papers.lists.lists:read_requests")(path).found)


def _registry(root, path):
    _ours("papers.registry.file:read_registry")(load_project(root))


def _session(root, path):
    project = load_project(root)
    session = _ours("code.sessions:find_session")(project, "s")
    _ours("code.sessions:append_artifact")(project, session, {"research_id": "r", "created_at": "now"})


def _page(root, path):
    document = _ours("documents.extract:extract")(path.read_bytes(), name=path.name)
    source = _ours("evidence.sources:Locator")(kind="file", source=path.name, content_hash="")
    _ours("documents.passages:split_passages")(document, source)


def _paper(root, path):
    _ours("papers.fulltext.passages:pieces_of")(_ours("papers.fulltext.reading:parse")(path.read_bytes(), path.name))


def _code(root, path):
    splitting, limit = _ours("code.index.splitting"), _ours("code.index.contents:MAX_FILE_BYTES")
    text = _ours("decoding:read_text")(path, limit)
    splitting.spans(splitting.lines_of(text), splitting.outline(path.name, text))


_JSON = {"deep": Shape('{"a":', "["), "one-line": Shape('{"a":"', "x", '"}'), "many": Shape('{"a":[', "{},", "0]}")}


def _html(most):
    return {
        "deep": Shape("<html><body>", "<div>x", most=most),
        "one-line": Shape("<html><body><p>", "owl "),
        "many": Shape("<html><body>", "<p>x", most=most),
        "cells": Shape("<html><body><table>", "<td colspan=999 rowspan=999>x", most=most),
    }


_SETTINGS, _TEXT = "settings.layers:MAX_BYTES", "documents.extract:MAX_TEXT_BYTES"
_LISTS, _ENTRIES, _PARTS = (
    "papers.lists.lists:MAX_BYTES",
    "papers.lists.lists:MAX_ENTRIES",
    "documents.extract:MAX_PARTS",
)
_MARKS = "papers.lists.lists:MAX_MARKS"
READERS = {
    "queue": Reader("reports/queue.md", "queuefile.file:MAX_BYTES", _queue, {
        "deep": Shape("## Queued\n", "<!--"),
        "one-line": Shape("## Queued\n- [ ] ", '" → '),
        "many": Shape("## Queued\n", "-x\n"),
    }),
    "yaml": Reader("nightdesk.yaml", "settings.layers:MAX_YAML_BYTES", _settings, {
        "deep": Shape("topics: ", "["),
        "one-line": Shape("name: ", "x \t"),
        "many": Shape("topics: [", "a,", "]"),
    }),
    "project-json": Reader(".openagents/project.json", _SETTINGS, _settings, _JSON),
    "dotenv": Reader(".env", _SETTINGS, _settings, {"one-line": Shape('A="', "\\\\"), "many": Shape("", "A='\n")}),
    "markdown": Reader("list.md", "papers.lists.lists:MAX_MARKDOWN_CHARACTERS", _list, {
        "deep": Shape("", "> - " * 10_000 + "\n"),
        "links": Shape("## Reading list\n", "- " + "[a](" * 100 + "\n", most=_MARKS, each=100),
        "many": Shape("## Reading list\n", "- a\n", most=_ENTRIES),
        "cells": Shape("|Paper" * 99 + "|\n" + "|---" * 99 + "|\n", "|a" * 99 + "|\n", most=_MARKS, each=100),
    }),
    "csv": Reader("list.csv", _LISTS, _list, {
        "one-line": Shape("Title\n", ","),
        "many": Shape("Title\n", "a\n", most=_ENTRIES),
    }),
    "bibtex": Reader("list.bib", _LISTS, _list, {
        "deep": Shape("@misc{a,title=", "{"),
        "one-line": Shape("@misc{a,", "a=1,", "}"),
        "many": Shape("", "@misc{a,title={a}}\n", most=_ENTRIES),
    }),
    "ris": Reader("list.ris", _LISTS, _list, {
        "one-line": Shape("TY  - GEN\nTI  - ", "a "),
        "many": Shape("", "TY  - GEN\nTI  - a\n", most=_ENTRIES),
    }),
    "registry": Reader("docs/research/papers.jsonl", "storage.jsonl:MAX_BYTES", _registry, _JSON | {
        "lines": Shape("", "{}\n", most="storage.jsonl:MAX_LINES"),
    }),
    "session": Reader("agents/sessions/s/state.json", "code.sessions:MAX_STATE_BYTES", _session, _JSON),
    "page": Reader("page.html", _TEXT, _page, _html(_PARTS)),
    "text": Reader("notes.md", _TEXT, _page, {"one-line": Shape("", "A. "), "many": Shape("", "# a\n", most=_PARTS)}),
    "paper": Reader("paper.html", _TEXT, _paper, _html("papers.fulltext.from_html:MAX_TAGS")),
    "code": Reader("a.js", "code.index.contents:MAX_FILE_BYTES", _code, {
        "deep": Shape("", "(\n"),
        "one-line": Shape("", "a;"),
        "many": Shape("", "var a\n"),
    }),
}  # fmt: skip


def content(reader, name, share):
    if name == PAST:
        return b"<p>x" * (_ours(reader.limit) // 4 + 1)
    start, unit, end, most, each = reader.shapes[name.removesuffix(UNCOUNTED)]
    times = (_ours(reader.limit) - len(start + end)) // len(unit.encode())
    if most and not name.endswith(UNCOUNTED):
        times = min(times, _ours(most) // each - 10)
    return (start + unit * int(times * share) + end).encode()


def cap_resources(share):
    """Leaves this process, for good, a share of the CPU time and of the memory that it does not yet use."""
    used = psutil.Process().memory_info().vms
    memory, seconds = used + int((MEMORY - used) * share), math.ceil(CPU_SECONDS * share)
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))


def read_under_caps(name, shape, share=1):
    """Returns `read`, or why the file was refused. A `share` shrinks the file and the caps alike."""
    reader = READERS[name]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder).resolve() / reader.file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content(reader, shape, share))
        logging.disable()
        gc.set_threshold(1_000_000)  # as the command does
        cap_resources(share)
        try:
            reader.read(Path(folder), path)
        except InputError as refusal:
            return str(refusal)
    return "read"


def read_in_a_fork(name, shape, share):
    """As `read_under_caps`, but this process stays free. BrokenProcessPool means that the CPU time ran out."""
    _ours(READERS[name].limit)  # imports the reader here, for later forks too
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as fork:
        return fork.submit(read_under_caps, name, shape, share).result()


def main(name, shape):
    print(read_under_caps(name, shape))
    used = resource.getrusage(resource.RUSAGE_SELF)
    print(f"{used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
