"""One small made-up paper, as arXiv's HTML and as a PDF."""

from nightdesk.papers.metadata.paper import Paper
from tests.support.pdfs import Stroke, Text, flow, make_pdf

TITLE = "Lantern: Pruning Stale Cache Entries by Eviction Forecasts"
ABSTRACT = (
    "Caches waste memory on entries that are never read again. We propose Lantern, a cache policy that forecasts "
    "eviction from the recency of each entry. It keeps a small forecast table beside the cache. Lantern improves the "
    "hit rate by 6.5% over LRU on web traces."
)
INTRODUCTION = (
    "Most caches evict the least recently used entry [1], which fails on scans [1]. In this paper we introduce a "
    "forecast that is learned online and needs no training data. Unlike frequency counting [2], the forecast adapts "
    "within seconds when the workload shifts, and its state fits in one machine word for every entry that is held."
)
METHOD = (
    "Lantern consists of a forecast table and an eviction queue that orders each cache entry by its recency. Whenever "
    "an entry is read, the table notes the interval since the read before, and blends it into a running estimate. The "
    "queue drops whichever item has the most distant expected reuse."
)
RESULTS = (
    "We replay two public traces on one machine with 4 GPUs for 12 hours. Lantern outperforms every baseline on the "
    "web trace, and reduces misses by 18.2% there. On the storage trace the older policy stays slightly ahead."
)
LIMITATIONS = (
    "Our forecast cannot follow workloads whose period is longer than the table. We leave distributed caches to "
    "future work, along with entries of unequal size."
)
CONCLUSION = "Our policy is a useful replacement for LRU that could benefit any service with a skewed workload."
CAPTION = "Table 1: Results on two traces. Higher is better."
ROWS = [["LRU", "64.7", "51.0"], ["ARC", "68.3", "57.9"], ["Lantern", "71.2", "56.4"]]
REFERENCES = [
    "[1] Ada Stone. A study of replacement algorithms. arXiv:1901.00001, 2019.",
    "[2] Ben Marsh. Counting frequencies in small space. Journal of Caches, 2020.",
]
LANTERN = Paper(
    title=TITLE,
    authors=["Zoë Field", "Omar van Dijk"],
    year=2024,
    arxiv_id="2401.00001",
    version="v2",
    abstract=ABSTRACT,
)


def as_html(table=None, results=RESULTS):
    rows = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in ROWS)
    table = table or (
        '<tr><th rowspan="2">Policy</th><th colspan="2">Hit rate</th></tr><tr><th>Web</th><th>Storage</th></tr>' + rows
    )
    formula = 'The estimate is <math alttext="e_{t}=\\alpha x"><annotation>noise</annotation></math> at first.'
    sections = {
        "1 Introduction": f"<p>{INTRODUCTION}</p>",
        "2 Forecasting": f'<p>{METHOD}</p><p>{formula}<span class="ltx_note"><sup>1</sup>A footnote.</span></p>',
        "3 Experiments": f'<p>{results}</p><figure class="ltx_table"><figcaption>{CAPTION}</figcaption>'
        f'<table class="ltx_tabular">{table}</table></figure>',
        "4 Limitations": f"<p>{LIMITATIONS}</p>",
        "5 Conclusion": f"<p>{CONCLUSION}</p>",
        "References": "".join(f'<li class="ltx_bibitem">{entry}</li>' for entry in REFERENCES),
    }
    body = "".join(f"<section><h2>{heading}</h2>{content}</section>" for heading, content in sections.items())
    return f"""<!DOCTYPE html><html><head><base href="/html/2401.00001v2/"></head><body><nav>Contents</nav>
        <article class="ltx_document"><h1 class="ltx_title_document">{TITLE}</h1>
        <div class="ltx_authors"><span class="ltx_personname">Zoë Field<sup>1</sup>, Omar van Dijk<sup>2*</sup><br>
        <sup>1</sup>Example University, Exampletown <sup>2</sup>Sample Labs<br>zoe@example.org</span></div>
        <div><h6 class="ltx_title_abstract">Abstract</h6><p>{ABSTRACT}</p></div>
        {body}</article></body></html>""".encode()


def table_at(y, header, rows, xs=(150, 300, 380)):
    return [
        Text(cell, x, y + 14 * n)
        for n, row in enumerate([header, *rows])
        for cell, x in zip(row, xs, strict=False)
        if cell
    ]


def section(heading, text, y):
    return [Text(heading, 72, y, 12, bold=True), *flow(text, y=y + 20)]


def as_pdf():
    def page(number, *items):
        return [Text("Preprint under review", 72, 40, 9), *items, Text(str(number), 300, 760)]

    first = page(
        1,
        Text("Lantern: Pruning Stale Cache Entries", 130, 90, 17, bold=True),
        Text("by Eviction Forecasts", 190, 110, 17, bold=True),
        *(Text(name, x, 145, 11, bold=True) for name, x in (("Zoë Field", 180), ("Omar van Dijk", 330))),
        *(Text(name, x, 160) for name, x in (("Example University", 160), ("Sample Labs", 335))),
        *section("Abstract", ABSTRACT, 200),
        *section("1 Introduction", INTRODUCTION, 300),
        *section("2 Forecasting", METHOD, 400),
        Text("arXiv:2401.00001v2 [cs.DS] 9 Feb 2024", 30, 500, 20, turned=True),
    )
    second = page(
        2,
        *section("3 Experiments", RESULTS, 80),
        Text("Hit rate", 335, 180),
        Stroke(295, 420, 184),
        *table_at(196, ["Policy", "Web", "Storage"], ROWS),
        Text(CAPTION, 150, 262),
        *section("4 Limitations", LIMITATIONS, 320),
        *section("5 Conclusion", CONCLUSION, 400),
        *section("References", "\n\n".join(REFERENCES), 480),
    )
    return make_pdf([first, second])
