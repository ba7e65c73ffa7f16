"""The checks that need no model, on claims that people wrote and crowd workers labelled (WiCE)."""

from benchmarks.figures import Figure, read_jsonl
from nightdesk.evidence.checks import check_claim
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.doubts import doubt
from nightdesk.evidence.quotes import cite
from nightdesk.evidence.sources import Locator, Passage


def objection(claim, evidence, source):
    """Why code would fail the claim or send it back, or None."""
    cited = {evidence.id: evidence}
    return check_claim(claim, cited, lambda _: source) or doubt(claim, cited)


def is_rejected(case):
    passage = Passage(locator=Locator(kind="web", source="", content_hash=""), text=case["passage"])
    evidence = cite(passage)
    return (
        objection(Claim(text=case["claim"], cites=[evidence.id]), evidence, " ".join(case["source_sentences"]))
        is not None
    )


def run(data):
    cases = read_jsonl(data / "bench" / "support.jsonl")
    supported = [is_rejected(case) for case in cases if case["label"] == "supported"]
    others = [is_rejected(case) for case in cases if case["label"] != "supported"]
    return [
        Figure(
            "supported claims wrongly rejected",
            sum(supported) / len(supported),
            at_most=0.05,
            note=f"of {len(supported)}",
        ),
        Figure("other claims caught", sum(others) / len(others), at_least=0.45, note=f"of {len(others)}"),
    ]
