import os

import pytest


@pytest.fixture
def no_api(monkeypatch, tmp_path):
    """As for a user with no Prefect of their own, even once the session's server has been exported."""
    for name in [name for name in os.environ if name.startswith("PREFECT_API_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))
    (tmp_path / "prefect").mkdir()
    return tmp_path / "prefect"
