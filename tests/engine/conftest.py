import pytest

from tests.engine.researcher import Researcher, leave_out_prefect


@pytest.fixture
def ask(root, model, monkeypatch):
    leave_out_prefect(monkeypatch)
    return Researcher(root)


@pytest.fixture
def docs(root):
    (root / "docs").mkdir()
    (root / "docs/returns.md").write_text(
        "# Returns\n\nA customer may return an item within 30 days of delivery. The refund is paid to the same card.\n"
    )
    (root / "docs/delivery.md").write_text("# Delivery\n\nDelivery of an item takes 3 days and costs 4 euros.\n")
    return root / "docs"
