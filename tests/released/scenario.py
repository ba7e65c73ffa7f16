"""The commands that the release was given, and the papers that its services held."""

import shlex
from types import SimpleNamespace

FINISHED = [
    "init",
    "code 'How does placing an order work?'",
    "code 'How do I charge a card?' --writer extractive",
    "queue add --quick 'How does SQLite handle concurrent writes?'",
    "queue add --quick 量子计算",
    "queue run",
    "papers url 2401.00001",
    "papers from-reflection reading.md",
    "queue add --standard 'How does DuckDB handle concurrent writes?'",
]

# name: (command, the step in which the run stopped, how it stopped, the steps that it had finished)
INTERRUPTED = {
    "code killed while judging": (
        "code 'How is the total of an order computed?'",
        "judge",
        "killed",
        ["plan", "gather", "assess", "write"],
    ),
    "code killed while gathering": ("code 'How is stock reserved for an order?'", "gather", "killed", ["plan"]),
    "queue out of credit": ("queue run", "write", "no credit", ["plan", "gather", "assess"]),
    "paper killed while writing": ("papers url 2401.00002", "write", "killed", ["plan", "gather"]),
}

# Each runs on a fresh copy of the stored project. {code_report} is the report of the first question above.
JSON_COMMANDS = [
    "budget --days 36500",
    "code 'How is a card charged?'",
    "code 'How is a card charged?' --dry-run",
    "code ' '",
    "digest --no-notify",
    "doctor",
    "down",
    "env",
    "find 'concurrent writes' --keywords",
    "init",
    "locate 'charge the card'",
    "papers ask 'How does Lantern forecast eviction?'",
    "papers auto",
    "papers auto --dry-run",
    "papers discover --topic cache",
    "papers export",
    "papers from-reflection reading.md",
    "papers list",
    "papers related 2401.00001",
    "papers search 'Candle: Warming Cold Cache Entries by Eviction Forecasts'",
    "papers status",
    "papers url 2401.00001",
    "papers url 2401.00003 --dry-run",
    "queue add 'How long does sourdough rise?'",
    "queue archive",
    "queue retry",
    "queue run",
    "queue run --dry-run",
    "queue status",
    "refresh {code_report}",
    "refresh {code_report} --dry-run",
    "reports",
    "verify",
    "web 'How long does sourdough rise?' --quick",
    "web 'How long does sourdough rise?' --dry-run",
]

_TITLES = {
    "2401.00001": "Lantern: Pruning Stale Cache Entries by Eviction Forecasts",
    "2401.00002": "Beacon: Sharing Hot Cache Entries by Eviction Forecasts",
    "2401.00003": "Candle: Warming Cold Cache Entries by Eviction Forecasts",
}
_ABSTRACT = "Caches waste memory on entries that are never read again. We propose {name}, which forecasts eviction."
_SECTIONS = {
    "1 Introduction": "Most caches evict the least recently used entry, which fails on scans. In this paper we "
    "introduce a forecast that is learned online and needs no training data. The forecast adapts within seconds when "
    "the workload shifts, and its state fits in one machine word for every entry that is held.",
    "2 Method": "{name} consists of a forecast table and an eviction queue that orders each cache entry by its "
    "recency. Whenever an entry is read, the table notes the interval since the read before, and blends it into a "
    "running estimate. The queue drops whichever item has the most distant expected reuse.",
    "3 Results": "We replay two public traces on one machine for 12 hours. {name} outperforms every baseline on the "
    "web trace, and reduces misses by 18.2% there. On the storage trace the older policy stays slightly ahead.",
    "4 Limitations": "Our forecast cannot follow workloads whose period is longer than the table. We leave "
    "distributed caches to future work, along with entries of unequal size.",
    "5 Conclusion": "Our policy is a useful replacement for LRU that could benefit any service with a skewed workload.",
}


def arguments(command, root):
    report = next(root.glob("agents/sessions/*/research/*placing*/report.md"), None)
    return [word.format(code_report=report) for word in shlex.split(command)]


def make_stale(root):
    """Move one cited line and change another, so that `verify` and `refresh` have details to show."""
    orders = root / "shop" / "orders.py"
    orders.write_text("\n" + orders.read_text().replace("reserve its stock first", "hold its stock first"))


def add_papers(scholar):
    """Three made-up papers, of which the first cites the last."""
    papers = []
    for arxiv_id, title in _TITLES.items():
        name = title.partition(":")[0]
        unknown = dict.fromkeys(["doi", "venue", "comment", "published", "pdf_url", "citation_count", "withdrawn"])
        paper = SimpleNamespace(title=title, arxiv_id=arxiv_id, version="v1", year=2024, **unknown)
        paper.authors, paper.categories, paper.abstract = ["A. Author"], ["cs.OS"], _ABSTRACT.format(name=name)
        body = "".join(f"<section><h2>{heading}</h2><p>{text}</p></section>" for heading, text in _SECTIONS.items())
        html = (
            f'<!DOCTYPE html><html><body><article class="ltx_document"><h1 class="ltx_title_document">{title}</h1>'
            f'<div><h6 class="ltx_title_abstract">Abstract</h6><p>{_ABSTRACT}</p></div>{body}</article></body></html>'
        )
        papers.append(scholar.add(paper, html=html.format(name=name).encode()))
    scholar.references[papers[0].title] = [papers[-1]]
