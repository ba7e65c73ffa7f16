import pytest
from starlette.testclient import TestClient

from nightdesk.room.app import create_app
from nightdesk.room.report_index import report_name
from tests.room.samples import publish_orders

ORIGIN, TOKEN = "http://127.0.0.1:8000", "the-token"


@pytest.fixture
def stranger(root, home):
    """A browser that has not signed in."""
    return TestClient(create_app(root, home / "rooms" / "a", TOKEN), ORIGIN, headers={"Origin": ORIGIN})


@pytest.fixture
def room(stranger):
    stranger.get(f"/?token={TOKEN}", follow_redirects=False)
    return stranger


@pytest.fixture
def report(root):
    return publish_orders(root)


@pytest.fixture
def address(project, report):
    return f"/reports/{report_name(project, report)}"
