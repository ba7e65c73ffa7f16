import json

import pytest

from nightdesk.report.listing import list_reports
from nightdesk.settings.project import load_project

HEAD = {
    "question": 'Why "claims": [ at all?',
    "created_at": "2026-01-02T03:04:05+00:00",
    "job": "web",
    "status": "complete",
    "writer": "claude",
    "cost_usd": 0.25,
}
CLAIMS = {"claims": [{"text": "x" * 50_000}]}


@pytest.mark.parametrize("indent", [None, 1, 4])
@pytest.mark.parametrize("fields", [HEAD | CLAIMS, CLAIMS | HEAD])
def test_a_report_is_listed_however_its_evidence_file_is_laid_out(root, fields, indent):
    (root / "reports").mkdir()
    (root / "reports/a.md").write_text("# A\n")
    (root / "reports/a.evidence.json").write_text(json.dumps(fields, indent=indent))
    [listed] = list_reports(load_project(root))
    assert (listed.question, listed.cost_usd) == (HEAD["question"], 0.25)
