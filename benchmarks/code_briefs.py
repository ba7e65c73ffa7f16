"""The brief with no model: whether it shows the line that answers, and whether it knows when it has no answer.

The questions in code_questions.jsonl and their lines were written by a model. Every third is held out from tuning.
"""

from pathlib import Path

from benchmarks.code_sources import repository
from benchmarks.figures import CACHE, Figure, read_jsonl
from nightdesk.code.corpus import CodeCorpus
from nightdesk.code.extractive.writer import write_brief
from nightdesk.code.request import infer_style
from nightdesk.report.content import Methodology, ReportContent, ReportParts
from nightdesk.report.render import render_report
from nightdesk.report.template import load_template

FIRST_LINES = 120
QUESTIONS = Path(__file__).with_name("code_questions.jsonl")


def run(data):
    questions = read_jsonl(QUESTIONS)
    corpora = {each["source"]: CodeCorpus(repository(each["source"], data), CACHE) for each in questions}
    return [
        *figures("tuned on", [each for each in questions if not each["held_out"]], corpora),
        *figures("held out", [each for each in questions if each["held_out"]], corpora),
    ]


def figures(part, questions, corpora):
    shown, briefed, complete, wrongly_complete = [], [], [], []
    for question in questions:
        for source, corpus in corpora.items():
            brief = write_brief([corpus], question["question"], infer_style(question["question"]))
            is_complete = bool(brief.claims) and not brief.shortfalls
            if source == question["source"]:
                shown.append(shows_the_answer(brief, question, corpus))
                briefed.append(bool(brief.claims))
                complete.append(is_complete)
            else:
                wrongly_complete.append(is_complete)
    return [
        share(f"{part}: answering line in the first {FIRST_LINES} lines", shown, at_least=0.85),
        share(f"{part}: gets a brief", briefed, at_least=0.9),
        share(f"{part}: ends complete", complete),
        share(f"{part}: ends complete in a wrong repository", wrongly_complete, at_most=0.05),
    ]


def share(name, outcomes, **target):
    return Figure(name, sum(outcomes) / len(outcomes), note=f"{sum(outcomes)} of {len(outcomes)}", **target)


def shows_the_answer(brief, question, corpus):
    answer = corpus.repository.text(question["path"]).split("\n")[question["line"] - 1].strip()
    return any(answer in line for line in rendered(brief, question, corpus).split("\n")[:FIRST_LINES])


def rendered(brief, question, corpus):
    content = ReportContent(
        parts=ReportParts(title=question["question"], preface=question["source"]),
        template=load_template("code_understanding"),
        claims=brief.claims,
        evidence=brief.evidence,
        no_model=True,
        shortfalls=brief.shortfalls,
        gaps=[],
        methodology=Methodology([], "", "", [], [], 0, 0, False, [], "", ""),
        follows_template=False,
    )
    root = corpus.repository.root
    return render_report(content, root / "report.md", root, ".").markdown
