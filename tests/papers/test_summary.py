import asyncio
import json
import re
from datetime import datetime

import bibtexparser
import pytest

from nightdesk.flows.investigation import investigation, result_of
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.summary.job import is_unedited, summary_request
from nightdesk.papers.summary.project import describe_project
from nightdesk.settings.project import load_project
from tests.papers.fulltext.papers import ABSTRACT, LANTERN, METHOD, TITLE, as_html
from tests.support.model import block, use_tools

HEADINGS = [
    "Executive Summary",
    "Core Contribution",
    "Architecture / Methodology",
    "Key Results",
    "Limitations and Future Work",
    "Relevance to OpenShop",
    "Applicable patterns",
    "Implementation considerations",
    "Potential value",
    "Citation",
    "Related papers",
    "Sources",
    "Methodology",
]
CODE = '''def evict_entries(cache):
    """Eviction drops the cache entry with the lowest recency."""
    return cache.pop(min(cache, key=cache.recency))
'''


@pytest.fixture
def summarise(root, scholar, prefect_server):
    (root / "README.md").write_text("# OpenShop\n\nA web shop with a cache in front of its catalogue.\n")
    (root / "store.py").write_text(CODE)

    def run(paper=LANTERN, writer="extractive", **options):
        request = summary_request(load_project(root), paper, writer, **options)
        result = asyncio.run(result_of(investigation(request)))
        return result, (root / result.report).read_text() if result.report else ""

    return run


def section(text, heading):
    return text.partition(f"# {heading}\n")[2].partition("\n#")[0]


def test_an_extractive_summary_has_every_part_and_never_overwrites_an_edit(summarise, scholar, root):
    scholar.add(LANTERN, html=as_html())
    result, text = summarise()
    assert (result.status, result.report) == ("complete", "docs/research/paper-summaries/lantern-summary.md")
    assert (result.extra["coverage"], result.claims.removed) == ("html", 0)
    assert text.startswith(f"# {TITLE}\n\n> **No model wrote")
    assert "- **Authors:** Zoë Field, Omar van Dijk\n- **Institutions:** Example University; Sample Labs\n" in text
    assert re.findall(r"^#{2,3} (.+)", text, re.MULTILINE) == HEADINGS
    assert "We propose Lantern" in section(text, "Executive Summary")
    assert "learned online" in section(text, "Core Contribution")
    assert "notes the interval" in section(text, "Architecture / Methodology")
    assert "| Hit rate / Web (Table 1) | Lantern: 71.2; ARC: 68.3 " in section(text, "Key Results")
    assert "| Hit rate / Storage (Table 1) | Lantern: 56.4; ARC: 57.9 " in section(text, "Key Results")
    assert "distributed caches" in section(text, "Limitations and Future Work")
    assert "`evict_entries` shares terms" in section(text, "Applicable patterns")
    assert "[store.py:1-3]: ../../../store.py#L1-L3" in section(text, "Sources")
    assert "https://arxiv.org/abs/1901.00001" in section(text, "Related papers")
    [entry] = bibtexparser.parse_string(section(text, "Citation").split("```")[1].removeprefix("bibtex")).entries
    assert (entry["eprint"], entry["author"]) == ("2401.00001", "Zoë Field and Omar van Dijk")

    path = root / result.report
    assert is_unedited(path)
    assert summarise()[0].report == result.report
    path.write_text(f"{text}\nMy note.\n")
    assert summarise()[0].report.endswith("lantern-summary-2.md")
    assert path.read_text().endswith("My note.\n")


def test_a_withdrawn_paper_with_a_corrupt_pdf_is_summarised_from_its_abstract_and_says_both(summarise, scholar):
    update = {"withdrawn": True, "comment": "Withdrawn: <b>error</b> in Table 1"}
    result, text = summarise(scholar.add(LANTERN.model_copy(update=update), pdf=b"%PDF-1.5 torn"))
    assert (result.status, result.extra["coverage"]) == ("partial", "abstract")
    head = text.partition("## ")[0]
    assert "It was written from the abstract only. arXiv's PDF is corrupt." in head
    assert "**This paper has been withdrawn or retracted.**" in head
    assert "<b>" not in head
    assert "- **Institutions:** not stated" in head
    assert section(text, "Limitations and Future Work").strip().startswith("Not stated")
    assert "6.5%" in section(text, "Key Results")


def test_a_local_text_file_is_summarised_and_flagged_if_an_index_says_it_was_retracted(summarise, scholar, root):
    scholar.add(Paper(title=TITLE, doi="10.1000/gone", withdrawn=True))
    (root / "lantern.md").write_text(f"# {TITLE}\n\n## Abstract\n\n{ABSTRACT}\n\n## Forecasting\n\n{METHOD * 5}\n")
    result, text = summarise(Paper(title=TITLE, doi="10.1000/gone"), file="lantern.md")
    assert result.extra["coverage"] == "file"
    assert "**This paper has been withdrawn or retracted.**" in text.partition("## ")[0]


def test_a_paper_with_no_text_at_all_fails_and_invents_nothing(summarise, scholar):
    result, _ = summarise(scholar.add(LANTERN.model_copy(update={"abstract": ""})))
    assert (result.status, result.report) == ("failed", None)
    assert "nightdesk papers url FILE" in result.message


def test_claudes_figures_must_be_in_the_cited_row_and_its_trace_follows_atif(summarise, scholar, model, root):
    def answer(call):
        if call.step == "gather":
            if "Where in the code" in call.text and call.turn == 1:
                return use_tools(("read_section", {"heading": "3"}), ("read_lines", {"path": "store.py"}))
            wanted = [(id, quote) for id, text in call.tagged("passage").items() for quote in quotes if quote in text]
            findings = [{"claim": "It says so.", "quotes": [{"passage": id, "quote": quote}]} for id, quote in wanted]
            return {"findings": findings, "summary": "Found.", "answered": True, "missing": []}
        if call.step == "write":
            idea, row, code = (next(id for id, text in call.tagged("evidence").items() if q in text) for q in quotes)
            rows = ["Web hit rate | Lantern 71.2", "Web hit rate | Lantern 68.3", "Web hit rate | Lantern 72.1"]
            advice = block("`evict_entries` could order by a forecast.", code, idea, kind="bullet", inference=True)
            sections = {"Key Results": [block(text, row, kind="row") for text in rows], "Applicable patterns": [advice]}
            return {"sections": [{"heading": heading, "blocks": blocks} for heading, blocks in sections.items()]}
        return None

    quotes = ["We propose Lantern", "| Lantern | 71.2 | 56.4 |", "def evict_entries(cache):"]
    model.override = answer
    scholar.add(LANTERN, html=as_html())
    result, text = summarise(writer="claude", extra={"priority": "HIGH", "sourceDoc": "notes.md"})
    assert (result.status, result.claims.removed, result.cost_usd) == ("complete", 2, model.bill), result.message
    assert "plan" not in model.steps()
    assert re.findall(r"Lantern (\d\S+)", section(text, "Key Results")) == ["71.2"]
    assert "could order by a forecast" in section(text, "Applicable patterns")
    assert "[store.py:1]" in section(text, "Sources")
    assert section(text, "Limitations and Future Work").strip() == "Not stated."

    trace = json.loads((root / result.report).with_suffix(".trace.json").read_text())
    assert (trace["extra"]["title"], trace["extra"]["priority"]) == (TITLE, "HIGH")
    assert "read_section" in [call["function_name"] for step in trace["steps"] for call in step.get("tool_calls", [])]
    assert_atif(trace)


def assert_atif(trace):
    """The rules of ATIF v1.8, as the models of the `harbor` package enforce them."""

    def has_keys(value, required, optional):
        assert set(required.split()) <= value.keys() <= {*required.split(), *optional.split(), "extra"}

    has_keys(trace, "schema_version agent steps", "session_id trajectory_id notes final_metrics")
    has_keys(trace["agent"], "name version", "model_name tool_definitions")
    counts = "prompt_tokens completion_tokens cached_tokens cost_usd"
    has_keys(trace["final_metrics"], "", " ".join(f"total_{name}" for name in [*counts.split(), "steps"]))
    assert trace["schema_version"] == "ATIF-v1.8"
    for number, step in enumerate(trace["steps"], 1):
        agents_only = "model_name reasoning_effort reasoning_content tool_calls metrics" * (step["source"] == "agent")
        has_keys(step, "step_id source message", f"timestamp observation {agents_only}")
        assert (step["step_id"], type(step["message"])) == (number, str)
        assert step["source"] in ("system", "user", "agent")
        datetime.fromisoformat(step.get("timestamp", "2000-01-01"))
        has_keys(step.get("metrics", {}), "", counts)
        for call in step.get("tool_calls", []):
            has_keys(call, "tool_call_id function_name arguments", "")
            assert isinstance(call["arguments"], dict)
        for result in step.get("observation", {"results": []})["results"]:
            has_keys(result, "", "source_call_id content")
            assert result["source_call_id"] in [call["tool_call_id"] for call in step["tool_calls"]]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, ("project", "")),
        ({".openagents/project.json": '{"projectId": "shop"}'}, ("shop", "")),
        (
            {"readme.md": "\ufeff# Shop: sells things\r\n\r\n![b](b.svg)\r\n\r\nIt sells *things*\r\nto people."},
            ("Shop", "It sells things to people."),
        ),
        ({"README.md": "# Shop", "nightdesk.yaml": "name: Store\ndescription: A store."}, ("Store", "A store.")),
    ],
)
def test_the_project_is_described_by_its_config_or_else_its_files(root, files, expected):
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    assert describe_project(load_project(root)) == expected
