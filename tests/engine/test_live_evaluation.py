from decimal import Decimal

import pytest

from benchmarks.live import evaluate
from tests.support.shop import QUESTION, make_shop


@pytest.mark.slow
def test_it_scores_answers_citations_and_cost_and_stops_at_its_cap(root, model, prefect_server, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_BUDGET", "5")  # so that what the evaluation sets is undone afterwards
    model.bill_at_max_tokens = True
    question = {"command": ["code", QUESTION], "expect": ["point A", "never said"], "sources": ["shop/orders.py"]}
    cap = Decimal("0.25")  # enough for one run at its dearest, and not for two
    first, second = evaluate([question] * 3, cap, make_shop(root))
    assert (first["answer"], first["sources_cited"], first["citations_verified"], first["claims_kept"]) == (
        0.5,
        1,
        1,
        1,
    )
    assert second["status"] == "deferred" and "answer" not in second
    assert first["cost_usd"] + second["cost_usd"] == pytest.approx(float(model.bill))
    assert model.bill <= cap
