"""Finding the paragraphs of a paper that answer a reader's question, on QASPER."""

from pathlib import Path
from statistics import mean, stdev

from benchmarks.figures import Figure, read_jsonl
from nightdesk.documents.ranking import rank
from nightdesk.papers.fulltext.document import Document, HeadingPath
from nightdesk.papers.fulltext.passages import PaperIndex, pieces_of


def as_document(paragraphs):
    """The set lists headings among the paragraphs. Each block's page stands for its number in that list."""
    outline = HeadingPath()
    for number, text in enumerate(paragraphs):
        last = text.split(":::")[-1].strip()
        if len(last.split()) < 9 and last[:1].isupper() and last[-1] not in ".:," and "FORM" not in last:
            outline.enter(last, text.count(":::") + 1)
        else:
            outline.add("text", text, page=number)
    return Document(blocks=outline.blocks, coverage="html")


def recall(passages, gold):
    first_five = list(dict.fromkeys(passage.locator.page for passage in passages))[:5]
    return len(set(gold).intersection(first_five)) / len(set(gold))


def run(data: Path) -> list[Figure]:
    ours, plain = [], []
    for paper in read_jsonl(data / "bench" / "qasper.jsonl"):
        pieces = pieces_of(as_document(paper["paragraphs"]))
        index, passages = PaperIndex(pieces), [piece.passage for piece in pieces]
        for case in paper["questions"]:
            ours.append(recall(index.rank(case["question"]), case["gold_paragraphs"]))
            plain.append(recall(rank(case["question"], passages), case["gold_paragraphs"]))
    margin = 1.96 * stdev(ours) / len(ours) ** 0.5
    return [
        Figure("paragraph recall@5", mean(ours), at_least=0.45, note=f"{len(ours)} questions, ± {margin:.2f}"),
        Figure("paragraph recall@5, general passage ranking", mean(plain)),
    ]
