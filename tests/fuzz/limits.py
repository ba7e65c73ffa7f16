"""The worst files that fit each limit. `python -m tests.fuzz.limits READER SHAPE` reads one under a memory cap."""

import logging
import resource
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from nightdesk.errors import InputError
from nightdesk.settings.project import load_project

MEMORY = 2**30
CPU_SECONDS = 60
PAST = "past-the-limit"


@dataclass(frozen=True)
class Reader:
    file: str
    limit: str
    read: Callable
    shapes: dict
    """By name, `(start, unit)` or `(start, unit, end)`. The unit is repeated until the file is as large as may be."""


def _ours(name):
    return resolve_name(f"nightdesk.{name}")


def _queue(root, path):
    _ours("stores.queue_file:add_item")(load_project(root), _ours("stores.queue_lines:Item")("quick", "Why?"))


def _settings(root, path):
    load_project(root)


def _list(root, path):
    _ours("scholar.intake:merge")(_ours("scholar.lists:read_requests")(path).found)


def _registry(root, path):
    _ours("stores.registry:read_registry")(load_project(root))


def _session(root, path):
    project = load_project(root)
    session = _ours("stores.sessions:find_session")(project, "s")
    _ours("stores.sessions:append_artifact")(project, session, {"research_id": "r", "created_at": "now"})


def _page(root, path):
    document = _ours("corpora.web.extract:extract")(path.read_bytes(), name=path.name)
    source = _ours("corpora.base:Locator")(kind="file", source=path.name, content_hash="")
    _ours("corpora.web.passages:split_passages")(document, source)


def _paper(root, path):
    _ours("corpora.papers.passages:pieces_of")(_ours("corpora.papers.reading:parse")(path.read_bytes()))


def _code(root, path):
    splitting, limit = _ours("corpora.code.splitting"), _ours("corpora.code.repository:MAX_FILE_BYTES")
    text = _ours("decoding:read_text")(path, limit)
    splitting.spans(splitting.lines_of(text), splitting.outline(path.name, text))


_JSON = {"deep": ('{"a":', "["), "one-line": ('{"a":"', "x", '"}'), "many": ('{"a":[', "{},", "0]}")}
_HTML = {
    "deep": ("<html><body>", "<div><b>x"),
    "one-line": ("<html><body><p>", "owl "),
    "many": ("<html><body>", "<p>x"),
    "cells": ("<html><body><table>", "<tr><td colspan=999 rowspan=999>x"),
}
_SETTINGS, _LISTS, _TEXT = "settings.layers:MAX_BYTES", "scholar.lists:MAX_BYTES", "corpora.web.extract:MAX_TEXT_BYTES"
READERS = {
    "queue": Reader(
        "reports/queue.md",
        "stores.queue_file:MAX_BYTES",
        _queue,
        {"deep": ("## Queued\n", "<!--"), "one-line": ("## Queued\n- [ ] ", '" → '), "many": ("## Queued\n", "-x\n")},
    ),
    "yaml": Reader(
        "nightdesk.yaml",
        "settings.layers:MAX_YAML_BYTES",
        _settings,
        {"deep": ("topics: ", "["), "one-line": ("name: ", "x \t"), "many": ("topics: [", "a,", "]")},
    ),
    "project-json": Reader(".openagents/project.json", _SETTINGS, _settings, _JSON),
    "dotenv": Reader(".env", _SETTINGS, _settings, {"one-line": ('A="', "\\\\"), "many": ("", "A='\n")}),
    "markdown-list": Reader(
        "list.md",
        "scholar.lists:MAX_MARKDOWN_CHARACTERS",
        _list,
        {"deep": ("", "> - "), "one-line": ("## Reading list\n- ", "[a]("), "many": ("## Reading list\n", "- a\n")},
    ),
    "csv": Reader("list.csv", _LISTS, _list, {"one-line": ("Title\n", ","), "many": ("Title\n", "a\n")}),
    "bibtex": Reader(
        "list.bib", _LISTS, _list, {"deep": ("@misc{a,title=", "{"), "many": ("", "@misc{a,title={a}}\n")}
    ),
    "ris": Reader(
        "list.ris", _LISTS, _list, {"one-line": ("TY  - GEN\nTI  - ", "a "), "many": ("", "TY  - GEN\nTI  - a\n")}
    ),
    "registry": Reader(
        "docs/research/papers.jsonl", "stores.jsonl:MAX_BYTES", _registry, _JSON | {"lines": ("", "{}\n")}
    ),
    "session": Reader("agents/sessions/s/state.json", "stores.sessions:MAX_STATE_BYTES", _session, _JSON),
    "page": Reader("page.html", _TEXT, _page, _HTML),
    "text": Reader("notes.md", _TEXT, _page, {"one-line": ("", "A. "), "many": ("", "# a\nb\n")}),
    "paper": Reader("paper.html", _TEXT, _paper, _HTML),
    "code": Reader(
        "a.js",
        "corpora.code.repository:MAX_FILE_BYTES",
        _code,
        {"deep": ("", "(\n"), "one-line": ("", "a;"), "many": ("", "var a\n")},
    ),
}


def main(name, shape, share=1.0):
    """Prints `read` or why the file was refused, and then the cost."""
    reader = READERS[name]
    start, unit, end = (part.encode() for part in (*reader.shapes.get(shape, ("", "x\n")), "")[:3])
    room = int(_ours(reader.limit) * float(share)) - len(start + end)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder).resolve() / reader.file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(start + unit * (room // len(unit) + (shape == PAST)) + end)
        logging.disable()
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        try:
            reader.read(Path(folder), path)
            print("read")
        except InputError as refusal:
            print(refusal)
    used = resource.getrusage(resource.RUSAGE_SELF)
    print(f"{used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
