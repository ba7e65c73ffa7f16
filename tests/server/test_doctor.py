import subprocess
import sys

import pytest

from nightdesk.server.slots import LEASE_PREFIX, LIMIT_NAME
from nightdesk.storage.leases import Leases
from tests.support.loopback import Loopback, Response
from tests.support.postgres import free_port

pytestmark = pytest.mark.usefixtures("no_api")
KEY = "sk-ant-doctor-0123456789"


@pytest.fixture
def doctor(cli):
    def run(*flags):
        ran = cli("doctor", "--json", *flags)
        findings = {each["name"]: f"{each['status']}: {each['message']}" for each in ran.json()["checks"]}
        assert ran.code == any(finding.startswith("fail") for finding in findings.values())
        return findings

    return run


def test_a_fresh_project_passes_with_warnings_and_nothing_is_started(cli, root, home):
    ran = cli("doctor")
    assert ran.code == 0
    assert "ANTHROPIC_API_KEY is not set" in ran.out and "claude-sonnet-5-6 $2.00 in" in ran.out
    assert not (home / "server").exists()
    assert not list(root.iterdir())


def test_it_never_imports_prefect(root):
    script = (
        "import sys; from nightdesk.cli.main import main; main(standalone_mode=False); print('prefect' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, "-C", root, "doctor"], text=True).endswith("False\n")


@pytest.mark.parametrize(
    ("file", "text", "check", "cause"),
    [
        ("nightdesk.yaml", "budgt: 5", "settings", "Did you mean `budget`"),
        ("nightdesk.yaml", "schedules: {digest: daily}", "settings", "not a cron expression"),
        ("nightdesk.yaml", "writer: claude", "keys", "ANTHROPIC_API_KEY is not set"),
        ("nightdesk.yaml", "lead_model: unheard-of", "prices", "No price is known"),
        (".env", "ANTHROPIC_API_KEY=“sk-ant-pasted”", "keys", "Copy it again"),
        ("reports/queue.md", "budget: 0,50\n\n## Queued\n", "queue", "decimal comma"),
        (".git", "not a repository", "git", "cannot read the repository"),
        ("../home/ledger.db", "damaged " * 100, "ledger", "cannot be used"),
    ],
)
def test_each_fault_fails_its_own_check_alone(doctor, root, file, text, check, cause):
    (root / file).parent.mkdir(exist_ok=True)
    (root / file).write_text(text)
    failed = {name: finding for name, finding in doctor().items() if finding.startswith("fail")}
    assert list(failed) == [check]
    assert cause in failed[check]


def test_a_key_is_never_shown_and_one_that_git_would_commit_gets_a_warning(doctor, root):
    subprocess.run(["git", "init", "-q", root], check=True)
    (root / ".env").write_text(f"ANTHROPIC_API_KEY={KEY}\n")
    findings = doctor()
    assert KEY not in str(findings)
    assert findings["keys"].startswith("ok: ANTHROPIC_API_KEY is set")
    assert findings["git"].startswith("warn")
    (root / ".gitignore").write_text(".env\n")
    assert doctor()["git"].startswith("ok")


def test_searxng_is_tried(doctor, web):
    assert doctor()["search"].startswith("ok")
    web.search_reply = Response("Forbidden", 403)
    assert "search.formats" in doctor()["search"]


def test_a_paid_search_is_not_tried(doctor, tavily):
    assert "Tavily" in doctor()["search"]
    assert not tavily.requests


def test_online_tries_each_key_and_service_at_no_cost(doctor, model, tavily, scholar):
    findings = doctor("--online")
    for name in ("models", "search", "arXiv", "Semantic Scholar", "OpenAlex", "Crossref"):
        assert findings[name].startswith("ok"), findings[name]
    assert model.requests and tavily.requests
    assert (model.bill, tavily.bill) == (0, 0)


def test_online_names_a_bad_key_and_only_warns_of_an_optional_index(doctor, model, web, scholar, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    scholar.interfere = lambda request: Response({}, 429) if "semanticscholar" in request.path else None
    findings = doctor("--online")
    assert findings["models"].startswith("fail") and "ANTHROPIC_API_KEY" in findings["models"]
    assert (
        findings["Semantic Scholar"].startswith("warn") and "SEMANTIC_SCHOLAR_API_KEY" in findings["Semantic Scholar"]
    )
    assert KEY not in str(findings)


def test_the_proxy_is_shown_without_its_password(doctor, monkeypatch):
    with Loopback() as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//me:secret@"))
        assert doctor()["proxy"] == f"ok: Requests go through {proxy.url} for https."


def test_a_local_model_needs_no_key(doctor, root):
    (root / "nightdesk.yaml").write_text("lead_model: ollama:small\nreader_model: ollama:small")
    assert doctor()["keys"].startswith("ok: No key is set, and none is needed.")


def test_the_users_own_api_must_answer(doctor, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{free_port()}/api")
    assert doctor()["server"].startswith("fail: The Prefect API at")


def test_only_the_slot_that_nobody_holds_is_given_back(doctor, project, monkeypatch):
    limit = {"limit": 2, "active_slots": 2}

    def respond(request):
        if request.method == "PATCH":
            limit.update(request.json())
        return Response(limit, 200 if request.path.endswith((LIMIT_NAME, "version")) else 422)

    monkeypatch.setattr("time.sleep", lambda _: None)
    with Loopback(respond) as server, Leases.of(project).take(f"{LEASE_PREFIX}a-lease"):
        monkeypatch.setenv("PREFECT_API_URL", server.url)
        assert doctor()["slots"].startswith("fail: 1 slot of 2")
        assert doctor("--repair")["slots"] == "ok: Gave back 1 leaked slot."
        assert doctor()["slots"] == "ok: 1 of 2 slots in use."
