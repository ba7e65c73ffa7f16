"""Whether `locate NAME` has a definition of the name in its top three, where Universal Ctags says that there is one."""

import json
import random
import re
import subprocess
from collections import defaultdict
from functools import partial

from benchmarks.code_sources import repository
from benchmarks.figures import CACHE, Figure
from nightdesk.code.index.index import CodeIndex
from nightdesk.code.index.ranking import rank
from nightdesk.code.index.repository import Repository

NAMES = 200
SOURCES = {
    "C": "data:hiredis.bundle",
    "C++": "debian:libspdlog-dev",
    "C#": "npm:edge-js@19.3.0",
    "Go": "data:chi.tar.gz",
    "Java": "npm:cordova-android@13.0.0",
    "JavaScript": "npm:express@4.21.2",
    "Kotlin": "npm:react-native-gesture-handler@2.20.2",
    "PHP": "debian:php-monolog",
    "Python": "pypi:httpx==0.28.1",
    "Ruby": "data:sinatra.bundle",
    "Rust": "debian:librust-walkdir-dev",
    "TypeScript": "npm:immer@10.1.1",
}
KINDS = {"class", "enum", "func", "function", "interface", "method", "module", "singletonMethod", "struct", "trait"}


def run(data):
    return [figure(language, repository(source, data)) for language, source in SOURCES.items()]


def figure(language, root):
    index = CodeIndex(Repository(root), CACHE)
    places, names = tagged(language, index.repository)
    names = random.Random(0).sample(names, min(NAMES, len(names)))
    missed = [name for name in names if not index.use(partial(is_found, name=name, places=places[name]))]
    note = f"{len(names)} names; missed: {', '.join(missed[:6]) or 'none'}"
    return Figure(f"{language}: definition in the top three", 1 - len(missed) / len(names), 0.97, note=note)


def tagged(language, repository):
    """Where ctags finds each name defined, in any language; and the names of this language's types and functions."""
    paths = [path for path in repository.files() if repository.role(path) != "generated"]
    command = ["ctags", "--output-format=json", "--fields=+nl", "--extras=-{anonymous}", "-L", "-"]
    ran = subprocess.run(command, cwd=repository.root, input="\n".join(paths), text=True, capture_output=True)
    ran.check_returncode()
    places, names = defaultdict(set), set()
    for tag in map(json.loads, ran.stdout.splitlines()):
        is_wanted = tag["kind"] in KINDS or (language == "Python" and tag["kind"] == "member")
        if is_wanted and re.fullmatch(r"\w{2,}[?!=]?", tag["name"]):
            places[tag["name"]].add((tag["path"], tag["line"]))
            if tag["language"] == language:
                names.add(tag["name"])
    return places, sorted(names)


def is_found(index, name, places):
    hits = rank(index, name, 3)
    return any(
        hit.file.path == path and hit.span.start <= line <= hit.span.end for hit in hits for path, line in places
    )
