"""How good the summary and the answer are that no model writes.

`paper_briefs.jsonl` is model-labelled, before the writers were last changed. For each of six papers it has the facts
that each part of a summary should hold, and four questions with their answers, all as regular expressions.
"""

import re
from pathlib import Path
from statistics import mean

from benchmarks.figures import Figure, read_jsonl
from benchmarks.qasper import as_document
from nightdesk.papers.extractive.answer import quote_answer
from nightdesk.papers.extractive.summary import quote_summary
from nightdesk.papers.fulltext.reading import parse

LABELS = Path(__file__).with_suffix(".jsonl")
SECTIONS = {
    "contribution": ("Executive Summary", "Core Contribution"),
    "method": ("Architecture / Methodology",),
    "results": ("Executive Summary", "Key Results"),
    "limitations": ("Limitations and Future Work",),
}
OPENING_WORDS = 400
"""How far a reader is taken to look for the answer."""


def shown(brief, claim):
    """The words that the reader sees for a claim."""
    return f"{claim.text} {brief.evidence[claim.cites[0]].quote}" if claim.kind == "excerpt" else claim.text


def opening(brief):
    """The claims that start within the brief's first words."""
    words = 0
    for claim in brief.claims:
        if words < OPENING_WORDS:
            yield claim
        words += len(shown(brief, claim).split())


def score_summaries(labels, documents):
    found, lengths = {part: [] for part in SECTIONS}, []
    for label in labels:
        brief = quote_summary(documents[label["paper"]])
        lengths.append(sum(len(shown(brief, claim).split()) for claim in brief.claims))
        for part, headings in SECTIONS.items():
            text = " ".join(shown(brief, claim) for claim in brief.claims if claim.section in headings)
            found[part] += [bool(re.search(fact, text)) for fact in label[part]]
    facts = [each for part in found.values() for each in part]
    by_part = ", ".join(f"{part} {sum(each)}/{len(each)}" for part, each in found.items())
    return [
        Figure("summary: facts in the right section", mean(facts), at_least=0.75, note=by_part),
        Figure("summary: words", mean(lengths)),
    ]


def score_answers(labels, documents):
    answered, briefed, wrongly_complete = [], [], []
    for label in labels:
        others = [document for name, document in documents.items() if name != label["paper"]]
        for question, answer in label["questions"]:
            brief = quote_answer(question, list(documents.values()))
            answered.append(any(re.search(answer, shown(brief, claim)) for claim in opening(brief)))
            briefed.append(bool(brief.claims))
            wrongly_complete.append(quote_answer(question, others).answers)
    note = f"{len(answered)} questions"
    return [
        Figure(f"answer: in the first {OPENING_WORDS} words", mean(answered), at_least=0.8, note=note),
        Figure("answer: gets a brief", mean(briefed), at_least=0.9, note=note),
        Figure("answer: complete although its paper is not held", mean(wrongly_complete), at_most=0.05, note=note),
    ]


def score_qasper(papers):
    answered, briefed = [], []
    for paper in papers:
        document = as_document(paper["paragraphs"])
        for case in paper["questions"]:
            brief = quote_answer(case["question"], [document])
            quoted = {brief.evidence[cite].locator.page for claim in opening(brief) for cite in claim.cites}
            answered.append(bool(quoted.intersection(case["gold_paragraphs"])))
            briefed.append(bool(brief.claims))
    note = f"{len(answered)} questions"
    return [
        Figure(f"QASPER: an answering paragraph in the first {OPENING_WORDS} words", mean(answered), note=note),
        Figure("QASPER: gets a brief", mean(briefed), at_least=0.9, note=note),
    ]


def score_unrelated(questions, documents):
    complete = [quote_answer(question, list(documents.values())).answers for question in questions]
    note = f"{len(complete)} questions about code and general knowledge"
    return [Figure("answer: complete for an unrelated question", mean(complete), at_most=0.05, note=note)]


def run(data: Path) -> list[Figure]:
    bench, labels, documents = data / "bench", read_jsonl(LABELS), {}
    for paper in read_jsonl(bench / "papers.jsonl"):
        document = parse((bench / paper["file"]).read_bytes())
        documents[paper["arxiv_id"]] = document.model_copy(update={"source": paper["arxiv_id"]})
    unrelated = [case["question"] for name in ("code.jsonl", "webqa.jsonl") for case in read_jsonl(bench / name)[:15]]
    return [
        *score_summaries(labels, documents),
        *score_answers(labels, documents),
        *score_unrelated(unrelated, documents),
        *score_qasper(read_jsonl(bench / "qasper.jsonl")),
    ]
