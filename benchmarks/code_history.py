"""How long a question about the history takes on sinatra's 4,684 commits."""

import asyncio
import time

from benchmarks.code_sources import repository
from benchmarks.figures import CACHE, Figure
from nightdesk.code.corpus import CodeCorpus
from nightdesk.code.extractive.writer import write_brief

QUESTION = "Why was host_authorization added, and which commits changed its default permitted hosts?"
LINES = {"path": "lib/sinatra/base.rb", "start": 1180, "end": 1205}
CALLS = {"git_search": {"text": "host_authorization"}, "git_log": LINES, "git_blame": LINES}


def run(data):
    corpus = CodeCorpus(repository("data:sinatra.bundle", data), CACHE)
    asyncio.run(corpus.search("index"))  # so that indexing is not timed
    tools = {tool.name: tool for tool in corpus.tools()}
    figures = [timed("the brief on a why question", write_brief, [corpus], QUESTION, "understanding")]
    for name, arguments in CALLS.items():
        figures.append(timed(name, asyncio.run, tools[name].run(tools[name].arguments(**arguments))))
    return figures


def timed(name, work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return Figure(f"{name}: seconds, git included", time.perf_counter() - started, at_most=5)
