"""The claim check with no model, on claims that people wrote and crowd workers labelled (WiCE)."""

from benchmarks.figures import Figure, read_jsonl
from nightdesk.evidence.checks import check_text


def is_rejected(case):
    return check_text(case["claim"], [case["passage"]], [" ".join(case["source_sentences"])]) is not None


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
        Figure("other claims caught", sum(others) / len(others), at_least=0.35, note=f"of {len(others)}"),
    ]
