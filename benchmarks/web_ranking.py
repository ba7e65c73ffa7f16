"""Passage recall@5 on HotpotQA questions, over one pool of all their paragraphs."""

from statistics import mean

from benchmarks.figures import Figure, read_jsonl
from nightdesk.documents.ranking import PassageIndex
from nightdesk.evidence.sources import Locator, Passage


def run(data):
    index = PassageIndex(
        Passage(locator=Locator(kind="web", source=row["id"], title=row["title"], content_hash=""), text=row["text"])
        for row in read_jsonl(data / "bench" / "webqa_corpus.jsonl")
    )
    recalls = []
    for case in read_jsonl(data / "bench" / "webqa.jsonl"):
        found = {passage.locator.source for passage in index.rank(case["question"], 5)}
        recalls.append(mean(gold in found for gold in case["gold_ids"]))
    return [Figure("Passage recall@5", mean(recalls), at_least=0.80, note=f"{len(recalls)} questions")]
