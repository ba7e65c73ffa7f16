import pytest

from nightdesk.room.app import ROUTES
from nightdesk.room.report_index import report_name
from tests.room.conftest import TOKEN
from tests.room.samples import ANSWER

QUEUE_IT = {"question": "Why?", "job": "web", "action": "queue"}


def test_no_route_answers_without_the_token(stranger, report):
    for method, path, _ in ROUTES:
        response = stranger.request(method, f"{path}?token=wrong-é")
        assert response.status_code == 401, path
        assert "nightdesk open" in response.text


def test_the_token_moves_from_the_address_to_a_cookie_that_script_cannot_read(stranger, report):
    response = stranger.get(f"/library?q=order&token={TOKEN}")
    assert str(response.url).endswith("/library?q=order")
    assert ANSWER in response.text
    assert TOKEN not in response.text
    assert "HttpOnly" in response.history[0].headers["set-cookie"]


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:9000", 200), ("example.org", 403), ("127.0.0.1.example.org:8000", 403), ("", 403)],
)
def test_it_answers_only_under_a_loopback_name(room, host, status):
    assert room.get("/library", headers={"Host": host, "Cookie": f"nightdesk-a={TOKEN}"}).status_code == status


@pytest.mark.parametrize("origin", ["https://example.org", "http://127.0.0.1:8001", "null", ""])
def test_a_form_from_elsewhere_changes_nothing(room, project, origin):
    assert room.post("/ask", data=QUEUE_IT, headers={"Origin": origin}).status_code == 403
    assert not project.queue_path.exists()


def test_a_get_changes_nothing(room, project, address):
    assert room.get("/ask", params=QUEUE_IT).status_code == 200
    assert room.get(f"{address}/refresh").status_code == 405
    assert not project.queue_path.exists()


@pytest.mark.parametrize("path", ["/", "/nowhere", "/static/room.js"])
def test_every_answer_forbids_outside_and_inline_content(room, path):
    policy = room.get(path).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


def test_a_link_named_like_a_report_does_not_show_the_file_that_it_leads_to(room, project, report, tmp_path):
    (tmp_path / "diary.md").write_text("# Private words")
    (project.root / ".env").write_text("# Private words")
    for name, target in (("a.md", tmp_path / "diary.md"), ("b.md", project.root / ".env")):
        link = report.with_name(name)
        link.symlink_to(target)
        assert room.get(f"/reports/{report_name(project, link)}").status_code == 404
    assert "Private" not in room.get("/library").text


def test_a_huge_form_is_refused(room):
    assert room.post("/ask", data={"question": "x" * 200_000}).status_code == 413
