"""What a report and its follow-up cost at list prices, and how much of later turns is read from the cache.

The prompts are the real ones, over real pages and code. The model is a script. For a report it takes every subtask,
gap round and finding that it is allowed, two turns of tools for each reader and one of LEAD_CALLS calls for the lead.
It drafts the length in WORDS, edits at the same length, and repairs one statement in five.
For a follow-up it sends one reader and writes 200 words.
A token is counted as 2.5 characters. Thinking is an allowance (THINKING), not a measurement.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.figures import Figure, unpacked_wheel
from nightdesk.server.local import LocalServer
from nightdesk.web.modes import MODES
from tests.support import model as usual
from tests.support.manuscript import as_manuscript
from tests.support.model import ModelServer, Say
from tests.support.web import Web

QUESTION = "What do people recommend for making things work better at home and at work?"
CODE_QUESTIONS = ("How does routing work?", "How do I add an error handler?")
CODE_TOPICS = "url rule,dispatch request,error handler,blueprint register,view function"
SENTENCE = "This sentence stands for one of a report, and has about as many words and letters as those usually have."
TOPICS = "python performance,recipe sauce,hotel room,privacy policy,music album,city transport,climate emissions,game"
WORDS = {"quick": 300, "standard": 900, "deep": 1800}
LEAD_CALLS = 4
THINKING = {
    "plan": 500,
    "gather": 1000,
    "assess": 500,
    "write": 1500,
    "edit": 1500,
    "judge": 2000,
    "mend": 500,
}
"""Tokens for each call of that step. The lead's turn of tools is a call of `write`, too."""
FOLLOW_UP = "And which of those is the cheapest?"


def tokens(value):
    return round(len(json.dumps(value, ensure_ascii=False)) / 2.5)


class ThoroughModel:
    def __init__(self, topics):
        self._topics, self._serial, self._prompts = topics, count(), {}
        self.words, self.is_follow_up = 900, False
        self.later_turns = []
        """(tokens, those of an unchanged and cache-marked prefix)"""

    def __call__(self, call):
        said = getattr(self, call.step)(call)
        said = said if isinstance(said, Say) else Say(said)
        output = min(call.body["max_tokens"], tokens(said.content) + THINKING[call.step])
        said.usage = self._input(call.body) | {"output_tokens": output}
        return said

    def _input(self, body):
        total = tokens(body)
        if "cache_control" not in body:
            return {"input_tokens": total}
        head = [body["model"], body.get("tools"), body["system"], body["output_config"]]
        read = max(self._prompts.get(json.dumps([head, body["messages"][:-added]]), 0) for added in (1, 2))
        self._prompts[json.dumps([head, body["messages"]])] = total
        if len(body["messages"]) > 1:
            self.later_turns.append((total, read))
        return {"input_tokens": 0, "cache_read_input_tokens": read, "cache_creation_input_tokens": total - read}

    def _topic(self):
        return self._topics[next(self._serial) % len(self._topics)]

    def _subtasks(self, number):
        return [usual.subtask(f"{SENTENCE} {next(self._serial)}", self._topic(), self._topic()) for _ in range(number)]

    def plan(self, call):
        most = 1 if self.is_follow_up else int(re.search(r"(\d+) subtasks", call.body["system"])[1])
        return {"strategy": SENTENCE * 2, "subtasks": self._subtasks(most), "criteria": [SENTENCE] * 3}

    def gather(self, call):
        if "tools" in call.body and call.turn < 3 and "your last use of the tools" not in call.text:
            return usual.use_tools(("search", {"query": self._topic()}), ("search", {"query": self._topic()}))
        wanted = int(re.search(r"about (\d+) findings", call.body["system"])[1])
        quotes = [{"passage": id, "quote": text[:250]} for id, text in call.tagged("passage").items()]
        findings = [{"claim": SENTENCE, "quotes": [quote]} for quote in quotes[:wanted]]
        return {"findings": findings, "summary": SENTENCE, "answered": True, "missing": [SENTENCE]}

    def assess(self, call):
        room = re.search(r"add up to (\d+)", call.text)
        return usual.assess(call, self._subtasks(min(2, int(room[1])) if room else 0))

    def write(self, call):
        if "tools" in call.body and call.turn == 1 and not self.is_follow_up:
            return usual.use_tools(*(("search", {"query": self._topic()}) for _ in range(LEAD_CALLS)))
        words = 200 if self.is_follow_up else self.words
        ids = list(call.tagged("evidence"))
        blocks = [
            usual.block(
                f"{SENTENCE} {'Dubious' if n % 5 == 2 else SENTENCE}",
                ids[n % len(ids)],
                ids[(n + 1) % len(ids)],
                inference=True,
            )
            for n in range(round(words / (1.9 * len(SENTENCE.split()))))
        ]
        return as_manuscript({"sections": [{"heading": usual.headings(call)[0], "blocks": blocks}]})

    def edit(self, call):
        return usual.edit(call)

    def judge(self, call):
        return usual.judge(call, lambda text: "Dubious" in text)

    def mend(self, call):
        failing = re.findall(r'<claim number="(\d+)" kind="\w+" cites="(\w+)', call.text)
        return {
            "claims": [
                {"claim": int(number), "text": SENTENCE * 2, "cites": [id], "inference": True} for number, id in failing
            ]
        }


def research(folder, variables, *arguments):
    command = [sys.executable, "-m", "nightdesk", "-C", folder, *arguments, "--fresh", "--json"]
    return json.loads(subprocess.run(command, env=os.environ | variables, check=True, capture_output=True).stdout)


def cached_share(name, script):
    total, read = map(sum, zip(*script.later_turns, strict=True))
    return Figure(
        f"cached share of later turns: {name}", read / total, at_least=0.7, note=f"{len(script.later_turns)} turns"
    )


def web_figures(research_web, script, web):
    for mode in MODES.values():
        script.words, script.is_follow_up, searched = WORDS[mode.name], False, web.bill
        parent = research_web("web", f"--{mode.name}", QUESTION)
        cost = parent["cost_usd"]
        note = f"${cost:.3f}, of which searches ${web.bill - searched:.3f}; {parent['status']}"
        yield Figure(f"{mode.name} report / its estimate", cost / float(mode.estimate), at_most=1, note=note)
        yield follow_up_figure(mode.name, research_web, script, parent)
    yield cached_share("web", script)


def follow_up_figure(name, ask, script, parent):
    script.is_follow_up = True
    cost = ask("follow-up", parent["report"], FOLLOW_UP)["cost_usd"]
    script.is_follow_up = False
    return Figure(f"follow-up / its {name} parent", cost / parent["cost_usd"], at_most=0.5, note=f"${cost:.3f}")


def run(data):
    pages = {f"/{path.name}": path.read_text(errors="replace") for path in sorted((data / "bench" / "pages").iterdir())}
    with tempfile.TemporaryDirectory() as folder, Web(pages) as web, ModelServer() as model:
        ask = partial(research, folder, web.variables("tavily") | model.variables)
        try:
            model.override = ThoroughModel(TOPICS.split(","))
            figures = list(web_figures(ask, model.override, web))
            model.override = ThoroughModel(CODE_TOPICS.split(","))
            for question in CODE_QUESTIONS:
                parent = ask("code", question, "--repo", unpacked_wheel("flask==3.1.1"))
            figures += [follow_up_figure("code", ask, model.override, parent), cached_share("code", model.override)]
        finally:
            LocalServer(Path(os.environ["NIGHTDESK_HOME"])).stop()
    return figures
