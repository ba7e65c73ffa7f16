"""What a report costs at list prices, and how much of a subagent's later turns is read from the cache.

The prompts are the real ones, over real pages and code. The model is a script that takes all that it is allowed:
every subtask, gap round and finding, two turns of tools, a report of the mode's full length, and a repair of one claim
in ten. A token is counted as 3.1 characters. Thinking is not counted, since its length is not known.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

from benchmarks.figures import Figure, unpacked_wheel
from nightdesk.server.local import LocalServer
from nightdesk.web.modes import MODES
from tests.support import model as usual
from tests.support.model import ModelServer, Say
from tests.support.web import Web

QUESTION = "What do people recommend for making things work better at home and at work?"
CODE_QUESTIONS = ("How does routing work?", "How do I add an error handler?")
SENTENCE = "This sentence stands for one of a report, and has about as many words and letters as those usually have."
TOPICS = "python performance,recipe sauce,hotel room,privacy policy,music album,city transport,climate emissions,game"


def tokens(value):
    return round(len(json.dumps(value, ensure_ascii=False)) / 3.1)


class ThoroughModel:
    def __init__(self, topics):
        self._topics, self._serial, self._prompts = topics, count(), {}
        self.later_turns = []
        """(tokens, those of an unchanged and cache-marked prefix)"""

    def __call__(self, call):
        said = getattr(self, call.step)(call)
        said = said if isinstance(said, Say) else Say(said)
        said.usage = self._input(call.body) | {"output_tokens": tokens(said.content)}
        return said

    def _input(self, body):
        total = tokens(body)
        if "cache_control" not in body:
            return {"input_tokens": total}
        head = [body["model"], body["tools"], body["system"], body["output_config"]]
        read = self._prompts.get(json.dumps([head, body["messages"][:-2]]), 0)
        self._prompts[json.dumps([head, body["messages"]])] = total
        if len(body["messages"]) > 1:
            self.later_turns.append((total, read))
        return {"input_tokens": 0, "cache_read_input_tokens": read, "cache_creation_input_tokens": total - read}

    def _topic(self):
        return self._topics[next(self._serial) % len(self._topics)]

    def _subtasks(self, number):
        return [usual.subtask(f"{SENTENCE} {next(self._serial)}", self._topic(), self._topic()) for _ in range(number)]

    def plan(self, call):
        most = int(re.search(r"(\d+) subtasks", call.body["system"])[1])
        return {"strategy": SENTENCE * 2, "subtasks": self._subtasks(most), "criteria": [SENTENCE] * 3}

    def gather(self, call):
        if "tools" in call.body and call.turn < 3:
            return usual.use_tools(("search", {"query": self._topic()}), ("search", {"query": self._topic()}))
        wanted = int(re.search(r"about (\d+) findings", call.body["system"])[1])
        quotes = [{"passage": id, "quote": text[:250]} for id, text in call.tagged("passage").items()]
        findings = [{"claim": SENTENCE, "quotes": [quote]} for quote in quotes[:wanted]]
        return {"findings": findings, "summary": SENTENCE, "answered": True, "missing": [SENTENCE]}

    def assess(self, call):
        room = re.search(r"add up to (\d+)", call.text)
        return usual.assess(call, self._subtasks(min(2, int(room[1])) if room else 0))

    def write(self, call):
        ids, words = list(call.tagged("evidence")), int(re.search(r"up to (\d+) words", call.text)[1])
        blocks = [
            usual.block(
                f"{SENTENCE} {'Dubious' if n % 10 == 5 else SENTENCE}", ids[n % len(ids)], ids[(n + 1) % len(ids)]
            )
            for n in range(round(words / (1.9 * len(SENTENCE.split()))))
        ]
        return {"sections": [{"heading": usual.headings(call)[0], "blocks": blocks}]}

    def judge(self, call):
        return usual.judge(call, lambda text: "Dubious" in text)

    def mend(self, call):
        failing = re.findall(r'<claim number="(\d+)" kind="\w+" cites="(\w+)', call.text)
        return {"claims": [{"claim": int(number), "text": SENTENCE * 2, "cites": [id]} for number, id in failing]}


def research(folder, variables, *arguments):
    command = [sys.executable, "-m", "nightdesk", "-C", folder, *arguments, "--fresh", "--json"]
    return json.loads(subprocess.run(command, env=os.environ | variables, check=True, capture_output=True).stdout)


def cached_share(name, script):
    total, read = map(sum, zip(*script.later_turns, strict=True))
    return Figure(
        f"cached share of later turns: {name}", read / total, at_least=0.7, note=f"{len(script.later_turns)} turns"
    )


def run(data):
    pages = {f"/{path.name}": path.read_text(errors="replace") for path in sorted((data / "bench" / "pages").iterdir())}
    figures = []
    with tempfile.TemporaryDirectory() as folder, Web(pages) as web, ModelServer() as model:
        variables = web.variables("tavily") | model.variables
        try:
            model.override = ThoroughModel(TOPICS.split(","))
            for mode in MODES.values():
                searched = web.bill
                cost = research(folder, variables, "web", f"--{mode.name}", QUESTION)["cost_usd"]
                note = f"${cost:.3f}, of which searches ${web.bill - searched:.3f}"
                figures.append(
                    Figure(f"{mode.name} report / its estimate", cost / float(mode.estimate), at_most=0.5, note=note)
                )
            figures.append(cached_share("web", model.override))
            model.override = ThoroughModel(
                ["url rule", "dispatch request", "error handler", "blueprint register", "view function"]
            )
            for question in CODE_QUESTIONS:
                research(folder, variables, "code", question, "--repo", unpacked_wheel("flask==3.1.1"))
            figures.append(cached_share("code", model.override))
        finally:
            LocalServer(Path(os.environ["NIGHTDESK_HOME"])).stop()
    return figures
