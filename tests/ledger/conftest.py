import pytest

from nightdesk.settings.project import load_project


@pytest.fixture(params=["sqlite", "postgresql"])
def project(request, root, monkeypatch):
    """Every test here runs on both databases."""
    if request.param == "postgresql":
        monkeypatch.setenv("NIGHTDESK_LEDGER_URL", request.getfixturevalue("postgres_url"))
    (root / "nightdesk.yaml").write_text("budget: 1.00\n")
    return load_project(root)
