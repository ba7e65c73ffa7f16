"""Reports made from claims and real files, with no model and no Prefect."""

from datetime import datetime

from nightdesk.evidence.quotes import cite, with_surroundings
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.report.content import Methodology, ReportContent, ReportParts
from nightdesk.report.evidence_file import EvidenceFile
from nightdesk.report.listing import evidence_path
from nightdesk.report.render import render_report
from nightdesk.report.template import Template
from nightdesk.text import digest

METHOD = Methodology(
    searched=["pool close"],
    read="3 passages from 2 sources.",
    reused="",
    problems=[],
    criteria=[("SC1", "it says what happens", True)],
    kept=2,
    removed=0,
    judged=True,
    notes=[],
    stopped_because="the question was answered",
    cost="$0.01",
)
TEMPLATE = Template(name="plain", purpose="", criterion="", sections=[])


def quoted(text, quote, **place):
    """Evidence for a quote from a source's whole text. By default the source is a page."""
    place = {"kind": "web", "source": "https://example.org/pools", "title": "Pools"} | place
    evidence = cite(Passage(locator=Locator(content_hash=digest(text), **place), text=text), quote)
    return with_surroundings(evidence, text) if evidence.locator.traits.is_document else evidence


def from_file(root, path, quote, kind="code", **place):
    text = (root / path).read_text()
    return quoted(text, quote, kind=kind, source=path, title=None, start=1, end=text.count("\n") + 1, **place)


def rendered(root, claims, evidence, name="a.md", repo=".", **content):
    defaults = {"parts": ReportParts(title="What happens?"), "template": TEMPLATE, "methodology": METHOD}
    content = defaults | {"no_model": False, "shortfalls": [], "gaps": []} | content
    by_id = {each.id: each for each in evidence}
    return render_report(ReportContent(claims=claims, evidence=by_id, **content), root / "reports" / name, root, repo)


def publish(root, claims, evidence, name="a.md", question="What happens?", writer="claude", **content):
    report, path = rendered(root, claims, evidence, name, **content), root / "reports" / name
    record = EvidenceFile(
        id=name,
        job="code",
        question=question,
        options={},
        writer=writer,
        status="complete",
        created_at=datetime.now().astimezone(),
        cost_usd=0,
        repo=".",
        template="plain",
        evidence=evidence,
        **report.recorded,
    )
    path.parent.mkdir(exist_ok=True)
    path.write_text(report.markdown)
    evidence_path(path).write_text(record.to_json())
    return path
