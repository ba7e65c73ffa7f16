"""Main-text extraction on saved pages: phrases that must be kept, and boilerplate that must not."""

from benchmarks.figures import Figure, read_jsonl
from nightdesk.documents.extract import extract
from nightdesk.text import one_line


def run(data):
    cases = read_jsonl(data / "bench" / "pages.jsonl")
    kept = lost = boilerplate = 0
    for case in cases:
        text = one_line(extract((data / "bench" / case["file"]).read_bytes(), "text/html", name=case["url"]).text)
        found = sum(one_line(phrase) in text for phrase in case["must_contain"])
        kept, lost = kept + found, lost + len(case["must_contain"]) - found
        boilerplate += sum(one_line(phrase) in text for phrase in case["must_not_contain"])
    note = f"{len(cases)} pages; {lost} phrases lost, {boilerplate} of boilerplate kept"
    return [Figure("Extraction F1", 2 * kept / (2 * kept + lost + boilerplate), at_least=0.95, note=note)]
