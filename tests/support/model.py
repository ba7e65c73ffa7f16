"""A Messages API on loopback. It answers our prompts sensibly, keeps its own bill, and can be made to misbehave."""

import json
import re
import threading
from dataclasses import dataclass, replace
from decimal import Decimal

import pytest

from tests.support.loopback import Loopback, Response
from tests.support.manuscript import as_manuscript

KEY = "sk-ant-test-0123456789abcdef"
RATES = {  # dollars per million: input, output, cache read. Kept apart from the product's table on purpose.
    "claude-sonnet-5-6": (Decimal(2), Decimal(10), Decimal("0.10")),
    "claude-haiku-5-5": (Decimal("0.10"), Decimal("0.50"), Decimal("0.01")),
}
STEPS = {}
"""By name: a property that only that step's reply has, and the function that gives its usual answer."""


def add_step(name, field, answer):
    """Teach the server a step. One that is added later is recognised first."""
    STEPS[name] = (field, answer)


@dataclass
class Call:
    """One request to /v1/messages."""

    body: dict

    @property
    def step(self):
        """plan, gather, assess, write, edit, judge, mend, renew, or a step that was added."""
        if self.wants_markdown:
            return "edit" if self.draft else "write"
        schema = self.body["output_config"]["format"]["schema"]
        fields = {*schema["properties"], *schema.get("$defs", ())}
        return next(name for name, (field, _) in reversed(STEPS.items()) if field in fields)

    @property
    def wants_markdown(self):
        return "report" in self.body["output_config"]["format"]["schema"]["properties"]

    @property
    def draft(self):
        """What an editor is given."""
        return "".join(re.findall(r"<draft>\n(.*?)\n</draft>", self.text, re.DOTALL))

    @property
    def text(self):
        """All that the user's turns say."""
        turns = [turn["content"] for turn in self.body["messages"] if turn["role"] == "user"]
        blocks = [block for turn in turns for block in ([{"text": turn}] if isinstance(turn, str) else turn)]
        return "\n".join(block.get("text") or block["content"] for block in blocks)

    @property
    def turn(self):
        return 1 + sum(turn["role"] == "assistant" for turn in self.body["messages"])

    @property
    def fingerprint(self):
        return json.dumps({key: value for key, value in self.body.items() if key != "max_tokens"}, sort_keys=True)

    def tagged(self, tag):
        """The passages or evidence in the prompt, by id."""
        return dict(re.findall(rf'<{tag} id="(\w+)"[^\n]*>\n(.*?)\n</{tag}>', self.text, re.DOTALL))


@dataclass
class Say:
    """A reply in full. `content` is JSON data, text, or a list of content blocks."""

    content: object
    stop_reason: str = "end_turn"
    usage: dict | None = None


def error(status, message, headers=None, **details):
    detail = {"type": "api_error", "message": message} | ({"details": details} if details else {})
    return Response({"type": "error", "error": detail}, status, headers or {})


def use_tools(*calls):
    blocks = [
        {"type": "tool_use", "id": f"toolu_{n}", "name": name, "input": given} for n, (name, given) in enumerate(calls)
    ]
    return Say(blocks, "tool_use")


def tokens(value):
    return len(json.dumps(value)) // 4


def cost_of(model, usage):
    rate_in, rate_out, rate_read = RATES[model]
    fresh, read, written = (usage.get(f"{kind}input_tokens") or 0 for kind in ("", "cache_read_", "cache_creation_"))
    total = (fresh + written * Decimal("1.25")) * rate_in + read * rate_read + usage["output_tokens"] * rate_out
    return total * (5 if "haiku" in model and fresh + read + written > 100_000 else 1) / 10**6


class ModelServer(Loopback):
    """Set `override` to a function of a Call. It may block, and returns a Response, a Say, JSON data, or None for the
    usual answer."""

    def __init__(self):
        super().__init__()
        self.override = lambda call: None
        self.bill_at_max_tokens = False
        self.calls, self.answered, self.bill = [], [], Decimal(0)
        self._lock = threading.Lock()

    @property
    def variables(self):
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}

    def steps(self):
        return [call.step for call in self.calls]

    def repeats(self):
        """How many requests were answered more than once."""
        return len(self.answered) - len({call.fingerprint for call in self.answered})

    def respond(self, request):
        body = request.json()
        key = request.headers.get("x-api-key") or request.headers.get("authorization", "").removeprefix("Bearer ")
        if key != KEY:
            return error(401, f"invalid key {key}")
        if unsupported := {"temperature", "top_p", "top_k", "tool_choice", "thinking"} & body.keys():
            return error(400, f"{unsupported} is not supported")
        if request.path.endswith("/count_tokens"):
            return Response({"input_tokens": tokens(body)})
        if body["model"] not in RATES:
            return error(404, f"model: {body['model']}")
        return self.answer(Call(body))

    def answer(self, call, rate=1):
        self.calls.append(call)
        said = self.override(call)
        if isinstance(said, Response):
            return said
        said = as_said(call, said)
        content = said.content
        if not isinstance(content, list):
            content = [{"type": "text", "text": content if isinstance(content, str) else json.dumps(content)}]
        most = call.body["max_tokens"]
        output = most if self.bill_at_max_tokens or said.stop_reason == "max_tokens" else min(most, tokens(content))
        usage = said.usage or {"input_tokens": tokens(call.body), "output_tokens": output}
        with self._lock:
            self.bill += cost_of(call.body["model"], usage) * rate
            self.answered.append(call)
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": call.body["model"]}
        return Response(message | {"content": content, "stop_reason": said.stop_reason, "usage": usage})


def as_said(call, answer):
    """An override's answer as a Say, with scripted sections written out if the request is for Markdown."""
    said = answer if isinstance(answer, Say) else Say(usual_answer(call) if answer is None else answer)
    if call.wants_markdown and isinstance(said.content, dict) and "sections" in said.content:
        return replace(said, content=as_manuscript(said.content))
    return said


def usual_answer(call):
    _, answer = STEPS[call.step]
    return answer(call)


def subtask(objective, *queries):
    return {"objective": objective, "boundaries": "Nothing else.", "queries": list(queries)}


def plan(call, count=None):
    """As few subtasks as are allowed, but at least one."""
    question = re.search(r"<question>(.*?)</question>", call.text, re.DOTALL)[1]
    fewest = re.search(r"- Give (?:from )?(\d+)", call.body["system"])
    count = count or (int(fewest[1]) if fewest else 1)
    subtasks = [subtask(f"Part {chr(65 + n)} of: {question}", question) for n in range(count)]
    return {"strategy": "One part each.", "subtasks": subtasks, "criteria": ["names the main parts"]}


def gather(call):
    findings = []
    for id, text in list(call.tagged("passage").items())[:4]:
        line = max(text.split("\n"), key=len).strip()[:300]
        findings.append({"claim": "The source says something relevant.", "quotes": [{"passage": id, "quote": line}]})
    return {"findings": findings, "summary": "Found it.", "answered": bool(findings), "missing": []}


def assess(call, subtasks=()):
    evidence = re.findall(r"\be[0-9a-f]{7}\b", call.text)[:2]
    criteria = [{"id": id, "evidence": evidence} for id in re.findall(r"^- (SC\d+):", call.text, re.MULTILINE)]
    return {"criteria": criteria, "gaps": [each["objective"] for each in subtasks], "subtasks": list(subtasks)}


def block(text, *cites, kind="text", inference=False, **more):
    return {"kind": kind, "text": text, "cites": list(cites), "inference": inference, **more}


def headings(call):
    """A fixed outline's, or else those of a short report: the opening answer has none."""
    outline = call.body["system"].partition("Its outline is fixed")[2].partition("\n\n")[0]
    return re.findall(r"^- (.+?): ", outline, re.MULTILINE) or ["", "Details"]


def write(call):
    ids = list(call.tagged("evidence")) or re.findall(r"\be[0-9a-f]{7}\b", call.text)
    sections = [
        {"heading": heading, "blocks": [block(f"This is point {chr(65 + n)} of the answer.", ids[n % len(ids)])]}
        for n, heading in enumerate(headings(call))
    ]
    return {"sections": sections}


def edit(call):
    return {"report": call.draft}


def statements(call, tag="claim"):
    """The texts of the statements in the prompt, by number."""
    found = re.findall(rf'<(?:{tag}) number="(\d+)"[^\n]*?">(.*?)</(?:{tag})>', call.text, re.DOTALL)
    return {int(number): text for number, text in found}


def judge(call, unsupported=lambda text: False):
    """Every criterion is met by the first statement that is supported."""
    verdicts = [
        {"claim": number, "supported": not unsupported(text), "problem": "not shown" if unsupported(text) else ""}
        for number, text in statements(call).items()
    ]
    supported = sorted(number for number, text in statements(call, "claim|kept").items() if not unsupported(text))
    ids = re.findall(r"^- (SC\d+):", call.text, re.MULTILINE)
    return {"verdicts": verdicts, "criteria": [{"id": id, "statements": supported[:1]} for id in ids]}


def mend(call):
    return {"claims": []}


def renew(call):
    passages, renewed = call.tagged("passage"), []
    for number, id in re.findall(r'<claim number="(\d+)" kind="\w+" passages="(\w+)', call.text):
        quote = {"passage": id, "quote": max(passages[id].split("\n"), key=len).strip()}
        renewed.append({"claim": int(number), "text": "This is how it is now.", "quotes": [quote]})
    return {"claims": renewed}


add_step("mend", "claims", mend)
add_step("renew", "Renewed", renew)
add_step("plan", "strategy", plan)
add_step("gather", "findings", gather)
add_step("assess", "gaps", assess)
add_step("write", "sections", write)
add_step("edit", "report", edit)
add_step("judge", "verdicts", judge)


@pytest.fixture
def model(monkeypatch):
    """A ModelServer, with the key and its address in the environment."""
    with ModelServer() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server
