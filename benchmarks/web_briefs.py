"""Whether a web brief with no model shows the line that answers, and knows when its sources have no answer.

The questions and the notes are model-written, and the answering lines model-labelled. A question with no `answer` is
put to the wrong sources. Thresholds were chosen on the questions marked "tune", and the figures are for the others.
The manuals are Debian's packages, so this needs `apt-get` and `dpkg-deb`.
"""

import asyncio
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from statistics import mean

from benchmarks.figures import CACHE, Figure, read_jsonl
from nightdesk.engine.run import Run
from nightdesk.ledger.investigations import Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.run_budget import RunBudget
from nightdesk.settings.project import load_project
from nightdesk.web.job import WebJob
from nightdesk.web.request import WebOptions, web_request

HERE = Path(__file__).parent
MANUALS = {
    "flask": ("python-flask-doc", "python-flask-doc/html"),
    "faq-fr": ("debian-faq-fr", "debian/FAQ/fr"),
    "faq-de": ("debian-faq-de", "debian/FAQ/de"),
    "sqlite": ("sqlite3-doc", "sqlite3"),
}
SQLITE_PAGES = """wal faq limits lang_vacuum foreignkeys datatype3 autoinc withoutrowid partialindex json1 whentouse
    isolation lang_transaction stricttables gencol backup threadsafe lang_upsert lang_datefunc howtocorrupt quirks
    inmemorydb lockingv3 pragma atomiccommit"""


@dataclass
class Brief:
    case: dict
    status: str
    words: list[str]
    disputed: bool

    def shows_answer(self, within=None):
        return letters(self.case["answer"]) in letters(" ".join(self.words[:within]))


def run(data, split="held out"):
    with tempfile.TemporaryDirectory() as folder:
        project = make_project(Path(folder), data)
        cases = [case for case in read_jsonl(HERE / "web_questions.jsonl") if case["split"] == split]
        return figures([asyncio.run(write_brief(project, case)) for case in cases])


def figures(briefs):
    wrong = [brief for brief in briefs if not brief.case["answer"]]
    answerable = [brief for brief in briefs if brief.case["answer"]]
    disputed = [brief for brief in answerable if brief.case.get("disputed")]
    agreed = [brief for brief in answerable if not brief.case.get("disputed")]

    def share(name, among, test, **target):
        return Figure(name, mean(map(test, among)), note=f"{len(among)} questions", **target)

    return [
        share("Wrong sources: complete", wrong, lambda brief: brief.status == "complete", at_most=0.05),
        share("Wrong sources: no report", wrong, lambda brief: brief.status == "no_evidence"),
        share("Answerable: a brief", answerable, lambda brief: brief.status != "no_evidence", at_least=0.9),
        share("Answerable and undisputed: complete", agreed, lambda brief: brief.status == "complete"),
        share("Answering line in the first 300 words", answerable, lambda brief: brief.shows_answer(300)),
        share("Answering line in the brief", answerable, lambda brief: brief.shows_answer()),
        share("Disagreement shown where there is one", disputed, lambda brief: brief.disputed),
        share("Disagreement shown where there is none", agreed, lambda brief: brief.disputed),
    ]


async def write_brief(project, case):
    """The steps of a run with no model, without Prefect."""
    request = web_request(project, case["question"], WebOptions(sources=[case["sources"]]), writer="extractive")
    records = Investigations(project)
    key = request.key_in(records.folder)
    with records.take_lease(key) as lease:
        record = records.begin(key, "web", request.question)
        run = Run(record.id, request, project, project.now(), RunBudget(Ledger(project), record, lease, Decimal(0)))
        writer = WebJob(run).extractive_writer()
        gathered = await writer.gather((await writer.plan(run.progress)).subtasks[0])
    is_partial = gathered.missing or any(each.might_answer for each in gathered.unread)
    status = "no_evidence" if not gathered.evidence else "partial" if is_partial else "complete"
    words = " ".join(each.quote for each in gathered.evidence).split()
    return Brief(case, status, words, any(finding.section for finding in gathered.findings))


def make_project(root, data):
    shutil.copytree(data / "bench" / "pages", root / "pages")
    for note in read_jsonl(HERE / "web_notes.jsonl"):
        path = root / "notes" / note["file"]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(note["text"], encoding="utf-8")
    for name, (package, folder) in MANUALS.items():
        manual = unpacked_package(package) / "usr/share/doc" / folder
        pages = (
            [manual / f"{page}.html" for page in SQLITE_PAGES.split()] if name == "sqlite" else manual.rglob("*.html")
        )
        for page in pages:
            if not page.is_symlink():
                copy = root / name / page.relative_to(manual)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(page, copy)
    return load_project(root)


def unpacked_package(name):
    folder = CACHE / name
    if not folder.is_dir():
        with tempfile.TemporaryDirectory() as download:
            subprocess.run(["apt-get", "download", "-qq", name], cwd=download, check=True)
            CACHE.mkdir(parents=True, exist_ok=True)
            subprocess.run(["dpkg-deb", "-x", next(Path(download).glob("*.deb")), folder], check=True)
    return folder


def letters(text):
    return re.sub(r"[\W_]+", "", text.lower())
