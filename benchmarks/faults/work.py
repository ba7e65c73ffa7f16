"""The three jobs: the files that a user would have, the command, and where each item stands by those files."""

import json
import re
from collections import Counter
from typing import ClassVar

from tests.papers.samples import publish
from tests.support.shop import QUESTION, make_shop

QUEUE, REGISTRY, TASKS = "reports/queue.md", "docs/research/papers.jsonl", ".openagents/tasks.jsonl"
LIST, STATE = "docs/research/analysis/agents.md", "agents/sessions/checkout/state.json"
PAPERS = {"2301.00001": "Notebook: Short Notes for Agents", "2301.00002": "Almanac: Long Memories for Planners"}
TORN_LINE = '{"id":"torn","tit'

OWN_LINES = {
    QUEUE: ["# Café notes", "<!-- mine -->", '- [x] --quick "An old one" → reports/old.md ($0.10)'],
    REGISTRY: ['{"id": "theirs", "title": "Théirs", "status": "failed", "priority": "LOW", "extra": [1]}', TORN_LINE],
    TASKS: ['{"id": "oa-1", "title": "Water the plants", "status": "open"}'],
    LIST: ["# Agents", "Keep this paragraph."],
    STATE: ['\t"topic": "Checkout",', '\t"theirs": {"kept": 1.50},'],
}
"""What the user or another tool wrote. Every one of these lines must outlast every fault."""


class Work:
    writes, calls = 0, 0
    """About how many a run without faults makes, so that faults are spread over the whole of it."""
    beforehand = ()
    """A command that has run, with no fault, before the trial begins."""
    settings = ()
    neighbour = None
    """Another project's Work, which runs at the same time under one cap over both."""
    needs_anthropic = False

    def __init__(self, root, dice, arxiv):
        self.root, self.dice = root, dice
        make_shop(root)
        for arxiv_id, title in PAPERS.items():
            publish(arxiv, title, arxiv_id)
        title, comment, old = OWN_LINES[QUEUE]
        waiting = self.prepare()
        self.save(QUEUE, title, "budget: $5.00", "## Queued", comment, *waiting, "## Completed", old, "## Failed")
        self.save(REGISTRY, *OWN_LINES[REGISTRY])
        self.save(TASKS, *OWN_LINES[TASKS])
        self.save(STATE, "{", *OWN_LINES[STATE], '\t"research_artifacts": []', "}")
        self.save(LIST, *OWN_LINES[LIST], *self.reading_list())
        self.save("nightdesk.yaml", "mark_sources: true", "reuse_evidence: false", *self.settings)

    def prepare(self):
        """Chooses `command`, `papers` and `reports`, and returns the queue's waiting lines."""
        raise NotImplementedError

    def reading_list(self):
        return []

    def entries(self):
        """How often the user's files list each item. It must be once, at every moment."""
        return {}

    def retry(self):
        """The command with which the user takes up an item that has failed or was parked, if one has."""

    def is_done(self, states):
        """`states` are those of the ledger's investigations."""
        raise NotImplementedError

    def products(self):
        """How many there are of each thing that finished work leaves, and how many there should be."""
        sessions = [json.loads(path.read_text()) for path in self.root.glob("agents/sessions/*/state.json")]
        patterns = {
            "web": "reports/*_*.md",
            "code": "agents/sessions/*/research/*/report*.md",
            "paper": "docs/research/paper-summaries/*.md",
        }
        for job, pattern in patterns.items():
            yield f"{job} reports", len(list(self.root.glob(pattern))), self.reports[job]
        yield "evidence files", len(list(self.root.rglob("*.evidence.json"))), self.reports.total()
        yield "session entries", sum(len(each["research_artifacts"]) for each in sessions), self.reports["code"]
        for name, finished in ((REGISTRY, "complete"), (TASKS, "closed")):
            statuses = [row["status"] for row in self.rows(name)]
            yield f"lines of {name}", len(statuses), self.reports["paper"]
            yield f"{finished} lines of {name}", statuses.count(finished), self.reports["paper"]

    def make_neighbour(self, root, arxiv):
        """Sets `neighbour`, if this work has one."""

    def set_budget(self, budget):
        path = self.root / QUEUE
        path.write_bytes(re.sub(rb"budget: \S+", f"budget: ${budget}".encode(), path.read_bytes()))

    def save(self, name, *lines):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes("\r\n".join(lines).encode())

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8", errors="replace")

    def rows(self, name):
        return [json.loads(line) for line in self.read(name).splitlines() if line not in OWN_LINES[name]]


class QueueWork(Work):
    name, writes, calls = "queue", 480, 22
    command = ("queue", "run")
    reports: ClassVar = Counter(web=1, code=1, paper=1)

    def prepare(self):
        self.lines = [
            f'--{self.dice.choice(["quick", "standard"])} "How does SQLite handle concurrent writes?"',
            f'--quick "code: {QUESTION}"',
            f'--quick "paper: {PAPERS["2301.00001"]}"',
        ]
        self.dice.shuffle(self.lines)
        return [f"- [ ] {line}" for line in self.lines]

    def entries(self):
        return {line: self.read(QUEUE).count(line) for line in self.lines}

    def retry(self):
        return ("queue", "retry") if "- [!]" in self.read(QUEUE) else None

    def is_done(self, states):
        return not re.search(r"- \[[ !]\]", self.read(QUEUE))

    def products(self):
        yield from super().products()
        named = set(re.findall(r"→ (\S+)", self.read(QUEUE)))
        yield "reports that the queue names", sum((self.root / name).is_file() for name in named), len(self.lines)


class CodeWork(Work):
    name, writes, calls = "code", 120, 5
    reports: ClassVar = Counter(code=1)

    def prepare(self):
        self.command = (
            "code",
            QUESTION,
            *self.dice.choice([(), ("--session", "checkout", "--phase", "plan", "--triggered-by", "us")]),
        )
        return []

    def is_done(self, states):
        """Asking again for finished research is a new request, so the user does not."""
        return bool({"complete", "partial"} & set(states))


class PapersWork(Work):
    name, writes, calls = "papers", 260, 15
    command = ("papers", "auto")
    reports: ClassVar = Counter(paper=len(PAPERS))

    def prepare(self):
        return []

    def reading_list(self):
        rows = [f"| {title} | https://arxiv.org/abs/{arxiv_id} | HIGH |" for arxiv_id, title in PAPERS.items()]
        return ["", "## Papers to request", "", "| Paper | URL | Priority |", "|---|---|---|", *rows, ""]

    def entries(self):
        return {title: self.read(LIST).count(title) for title in PAPERS.values()}

    def retry(self):
        return next((("papers", "url", row["id"]) for row in self.rows(REGISTRY) if row["status"] == "failed"), None)

    def is_done(self, states):
        return [row["status"] for row in self.rows(REGISTRY)].count("complete") >= len(PAPERS)

    def products(self):
        yield from super().products()
        yield "marks in the reading list", self.read(LIST).count("[summary]"), len(PAPERS)


class BatchedPapersWork(PapersWork):
    name, settings, needs_anthropic = "papers through Batches", ("batch_api: true",), True


class FollowUpWork(Work):
    name, writes, calls = "follow-up", 120, 5
    beforehand = ("code", QUESTION)
    reports: ClassVar = Counter(code=2)

    def prepare(self):
        return []

    @property
    def command(self):
        first = min(self.root.glob("agents/sessions/*/research/*placing*/report.md"))
        return "follow-up", str(first), "And how often is a card charged again?"

    def is_done(self, states):
        return sum(state in ("complete", "partial") for state in states) >= 2


class WebQueueWork(QueueWork):
    writes, calls = 200, 8
    reports: ClassVar = Counter(web=2)
    database = "DuckDB"

    def prepare(self):
        questions = [f"How does {self.database} handle concurrent {what}?" for what in ("writes", "readers")]
        self.lines = [f'--quick "{question}"' for question in questions]
        return [f"- [ ] {line}" for line in self.lines]


class TwoProjectsWork(WebQueueWork):
    name, database = "two projects under one cap", "SQLite"

    def make_neighbour(self, root, arxiv):
        self.neighbour = WebQueueWork(root, self.dice, arxiv)


JOBS = (QueueWork, CodeWork, PapersWork, BatchedPapersWork, FollowUpWork, TwoProjectsWork)
