"""Title matching: `titles.jsonl` is looked up through the real arXiv client, on a loopback arXiv of the catalogue."""

import os
import tempfile
from unittest import mock

from benchmarks.figures import Figure, read_jsonl
from nightdesk.papers.lookup.lookup import Lookup, NotFound
from nightdesk.papers.metadata.paper import Paper
from nightdesk.settings.project import load_project
from tests.support.scholar import Scholar


def catalogue(data):
    return [
        (Paper(arxiv_id=row["id"], **{name: row[name] for name in ("title", "authors", "year", "abstract")}), row)
        for row in read_jsonl(data / "bench" / "arxiv_catalog.jsonl")
    ]


def look_up(lookup, case):
    """What became of one case: right, wrong, offered (as a candidate) or none."""
    try:
        return "right" if lookup.find(Paper(title=case["query"])).arxiv_id == case["gold_id"] else "wrong"
    except NotFound as error:
        return "offered" if case["gold_id"] in [paper.arxiv_id for paper in error.candidates] else "none"


def run(data):
    cases = read_jsonl(data / "bench" / "titles.jsonl")
    settings = {"NIGHTDESK_PAPER_SOURCES": "arxiv", "NIGHTDESK_ARXIV_DELAY_SECONDS": "0"}
    with (
        Scholar() as arxiv,
        tempfile.TemporaryDirectory() as root,
        mock.patch.dict(os.environ, arxiv.environment | settings),
    ):
        for paper, _ in catalogue(data):
            arxiv.add(paper)
        lookup = Lookup(load_project(root))
        outcomes = [(case, look_up(lookup, case)) for case in cases]
    cited = [outcome for case, outcome in outcomes if case["kind"] == "cited_title"]
    present = [outcome for case, outcome in outcomes if case["kind"] == "cited_title" and case["gold_id"]]
    short = [outcome for case, outcome in outcomes if case["kind"] == "short_name"]
    return [
        Figure("cited titles: wrong papers accepted", cited.count("wrong"), at_most=0, note=f"of {len(cited)}"),
        Figure(
            "present cited titles: accepted", present.count("right") / len(present), 0.85, note=f"of {len(present)}"
        ),
        Figure("present cited titles: neither accepted nor offered", present.count("none"), at_most=0),
        Figure("short names: found", short.count("right") / len(short), at_least=0.95, note=f"of {len(short)}"),
        Figure("short names: wrong papers accepted", short.count("wrong")),
    ]
