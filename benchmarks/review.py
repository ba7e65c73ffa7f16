"""What a literature review costs at list prices, and how its time and memory grow.

The papers are the six real ones, each repeated under other titles, and the prompts are the real ones. The model is a
script that fills every cell with 30 words and two quotes, has one cell in ten sent back, and writes a synthesis of
the full length. A token is 2.5 characters, and every call is charged 2,000 tokens of thinking on top of its reply.

Start-up is much of a small review's time, so growth is also shown as the time that each added paper takes.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import zlib
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.figures import Figure, read_jsonl
from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.reading import parse
from nightdesk.papers.metadata.paper import Paper
from nightdesk.server.local import LocalServer
from nightdesk.settings.project import load_project
from tests.papers.review.scripted import columns_of
from tests.support import model as usual
from tests.support.model import ModelServer, Say

QUESTION = "How do these systems learn, and how well do they do?"
COLUMNS = ("Method", "Data", "Main result", "Baselines", "Limitations")
SENTENCE = "This stands for a cell or a sentence of the synthesis, and has about as many words as those have."
THINKING_TOKENS = 2_000
FEW, MANY, MOST = 5, 50, 100
LONGER = 3


class Measured(NamedTuple):
    dollars: float
    seconds: float
    megabytes: float


def tokens(value):
    return round(len(json.dumps(value, ensure_ascii=False)) / 2.5)


def thorough_model(call):
    if call.step == "cells":
        content = fill_cells(call)
    elif call.step == "judge":
        content = usual.judge(call, lambda text: "Dubious" in text)
    elif call.step == "write" and call.turn == 1 and "tools" in call.body:
        content = usual.use_tools(("count_phrases", {"phrases": ["ablation"]})).content
    elif call.step == "write":
        ids, words = cycle(re.findall(r"\be[0-9a-f]{7}\b", call.text)), int(re.findall(r"(\d+) words", call.text)[-1])
        blocks = [usual.block(f"{SENTENCE} {SENTENCE}", next(ids), next(ids)) for _ in range(words // 40)]
        content = {"sections": [{"heading": "", "blocks": blocks}]}
    else:
        content = usual.usual_answer(call)
    usage = input_usage(call.body) | {"output_tokens": tokens(content) + THINKING_TOKENS}
    return Say(content, "tool_use" if isinstance(content, list) else "end_turn", usage)


def input_usage(body):
    """A request that is marked for caching reads its earlier turns from the cache, and writes the rest to it."""
    if "cache_control" not in body:
        return {"input_tokens": tokens(body)}
    read = tokens(body | {"messages": body["messages"][:-2]}) if len(body["messages"]) > 1 else 0
    return {"input_tokens": 0, "cache_read_input_tokens": read, "cache_creation_input_tokens": tokens(body) - read}


def fill_cells(call):
    prose = [(id, text) for id, text in call.tagged("passage").items() if "|" not in text and len(text) > 400]
    cells = []
    for number, name in columns_of(call).items():
        quotes = [{"passage": id, "quote": text[:200], "table_columns": []} for id, text in prose[number::7][:2]]
        is_sent_back = "first try" not in call.text and zlib.crc32(f"{call.text[:80]}{name}".encode()) % 10 == 0
        text = f"{SENTENCE} {'Dubious' if is_sent_back else SENTENCE[:60]}"
        cells.append({"column": number, "quotes": quotes, "text": text})
    return {"cells": cells}


def review(documents, papers, model, length=1):
    """Review that many papers, each `length` times its real length."""
    with tempfile.TemporaryDirectory() as folder:
        project = load_project(Path(folder))
        for number, document in zip(range(papers), cycle(documents)):
            copies = [
                block.model_copy(update={"text": f"{block.text}{' ' * copy}"})
                for copy in range(length)
                for block in document.blocks
            ]
            paper = Paper(title=f"Study{number}: {document.paper.title}")
            opening = copies[0].model_copy(update={"text": f"This is study {number}."})
            changes = {"paper": paper, "source": f"study-{number}", "blocks": [opening, *copies]}
            held.keep(project, document.model_copy(update=changes))
        options = ["--all", "--offline", "--json", *(f"--column={column}" for column in COLUMNS)]
        command = [sys.executable, "-m", "nightdesk", "-C", folder, "papers", "review", QUESTION, *options]
        start, peak = time.monotonic(), 0
        with tempfile.TemporaryFile() as output:
            process = psutil.Popen(command, env=os.environ | model.variables, stdout=output, stderr=subprocess.DEVNULL)
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.05)
            seconds = time.monotonic() - start
            output.seek(0)
            result = json.load(output)
    assert (result["status"], result["extra"]["papers"]) == ("complete", papers), result
    model.calls.clear()
    model.answered.clear()
    return Measured(result["cost_usd"], seconds, peak / 2**20)


def run(data):
    documents = [
        parse((data / "bench" / each["file"]).read_bytes()) for each in read_jsonl(data / "bench/papers.jsonl")
    ]
    server = LocalServer(Path(os.environ["NIGHTDESK_HOME"]))
    with ModelServer() as model:
        model.override = thorough_model
        try:
            server.ensure()
            review(documents, 1, model)  # the first run also pays for the server's and the disk's cold start
            few, many, most = (review(documents, papers, model) for papers in (FEW, MANY, MOST))
            longer = review(documents, MANY, model, LONGER)
        finally:
            server.stop()
    early = (many.seconds - few.seconds) / (MANY - FEW)
    late = (most.seconds - many.seconds) / (MOST - MANY)
    return [
        Figure(f"dollars for {MANY} papers by {len(COLUMNS)} columns", many.dollars, at_most=1),
        ratio(f"time: {MANY} papers / {FEW}", many.seconds, few.seconds, "s", 12),
        ratio(f"time an added paper: from {MANY} to {MOST} / from {FEW} to {MANY}", late, early, "s", 1.2),
        ratio(f"peak memory: papers {LONGER} times as long / as is", longer.megabytes, many.megabytes, "MB", 1.15),
        ratio(f"peak memory: {MOST} papers / {MANY}", most.megabytes, many.megabytes, "MB", 1.15),
    ]


def ratio(name, value, other, unit, at_most):
    return Figure(name, value / other, at_most=at_most, note=f"{value:.3g} {unit} / {other:.3g} {unit}")
