"""`papers discover`: given ten papers of one topic, how many of its ten picks from the catalogue share the topic."""

import random
from collections import defaultdict
from statistics import mean

from benchmarks.figures import Figure
from benchmarks.titles import catalogue
from nightdesk.documents.ranking import PassageIndex
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.papers.affinity import rank_by_affinity

SEEDS = PICKS = 10
DRAWS = 3


def run(data):
    papers, by_topic = [], defaultdict(set)
    for paper, row in catalogue(data):
        papers.append(paper)
        for topic in row["topics"]:
            by_topic[topic].add(paper.arxiv_id)
    topics = {topic: ids for topic, ids in by_topic.items() if len(ids) >= SEEDS + PICKS and topic != "Others"}
    bm25 = PassageIndex([passage(paper) for paper in papers])
    ours, theirs = [], []
    for topic, members in topics.items():
        for draw in range(DRAWS):
            seeds = set(random.Random(f"{topic} {draw}").sample(sorted(members), SEEDS))
            library = [paper for paper in papers if paper.arxiv_id in seeds]
            picks = rank_by_affinity(library, [paper for paper in papers if paper.arxiv_id not in seeds], PICKS)
            ours.append(mean(pick.paper.arxiv_id in members for pick in picks))
            hits = [hit.locator.source for hit in bm25.rank(" ".join(paper.title for paper in library), SEEDS + PICKS)]
            theirs.append(mean(hit in members for hit in [hit for hit in hits if hit not in seeds][:PICKS]))
    note = f"{len(topics)} topics, {DRAWS} draws each"
    return [
        Figure("precision@10", mean(ours), note=note),
        Figure("precision@10 of BM25 on the seeds' titles", mean(theirs)),
        Figure("ratio", mean(ours) / mean(theirs), at_least=1),
    ]


def passage(paper):
    locator = Locator(kind="paper", source=paper.arxiv_id, content_hash="", title=paper.title)
    return Passage(locator=locator, text=f"{paper.title}\n{paper.abstract}")
