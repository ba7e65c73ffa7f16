"""One suite that every provider passes, and then what is particular to some."""

import threading

import pytest

from nightdesk.errors import BadReply, CapReached, Deferred, PromptTooLong, SetupError, Throttled, Unreachable
from nightdesk.ledger.ledger import Ledger
from nightdesk.llm.access import check_access
from nightdesk.settings.project import load_project
from tests.llm.talk import look_then_answer, talk
from tests.support import providers
from tests.support.loopback import Loopback, Response
from tests.support.model import Say
from tests.support.providers import KEY, ChatServer, OllamaServer, ResponsesServer, refuse
from tests.support.shop import QUESTION, make_shop


def only(*servers):
    return pytest.mark.parametrize("server", servers, indirect=True)


@pytest.fixture(params=providers.SERVERS)
def server(request, home, monkeypatch):
    with request.param() as server:
        providers.use(server, home, monkeypatch)
        server.override = look_then_answer
        yield server


def spent(root):
    return Ledger(load_project(root)).spend().spent


def test_the_ledger_equals_the_bill_with_reasoning_and_cached_tokens(server, root):
    assert talk(root).colour == "green"
    assert [call.turn for call in server.calls] == [1, 2]
    assert "Leaves." in server.calls[1].text
    assert spent(root) == server.bill
    assert server.bill or isinstance(server, OllamaServer)


def test_what_was_answered_is_not_sent_again(server, root):
    assert talk(root) == talk(root)
    assert len(server.calls) == 2


@pytest.mark.slow
def test_a_killed_run_resumes(server, fork, root):
    in_flight, killed = threading.Event(), threading.Event()

    def hold_the_second_turn(call):
        if call.turn == 1:
            return look_then_answer(call)
        in_flight.set()
        killed.wait(60)
        return refuse(500, "Gone")

    server.override = hold_the_second_turn
    process = fork(talk, root)
    assert in_flight.wait(60)
    process.kill()
    killed.set()
    server.override = look_then_answer
    assert talk(root).colour == "green"
    assert [call.turn for call in server.answered] == [1, 2]
    assert spent(root) >= server.bill


def test_no_key_is_stored(server, root, home):
    server.override = lambda call: {"colour": "red", "note": f"Your key is {KEY}"}
    talk(root)
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"Your key is" in stored
    assert KEY.encode() not in stored or isinstance(server, OllamaServer)


@only(*providers.SERVERS[:-1])
def test_a_wrong_key_stops_the_work_and_names_its_variable(server, root, monkeypatch):
    variable = next(name for name, value in server.variables.items() if value == KEY)
    assert check_access(load_project(root)) == {server.model: None}
    monkeypatch.setenv(variable, "a-wrong-key-0123456789")
    with pytest.raises(SetupError, match=variable) as raised:
        talk(root)
    assert "a-wrong-key" not in str(raised.value)
    assert variable in check_access(load_project(root))[server.model]
    assert spent(root) == server.bill == 0


@only(*providers.SERVERS[:-1])
def test_replies_of_full_length_stay_under_the_cap(server, root):
    server.bill_at_max_tokens = True
    with pytest.raises(CapReached):
        talk(root, cap="0.0065")
    assert spent(root) == server.bill <= 0.0065


def test_thinking_that_fills_the_limit_gets_more_room(server, root):
    server.override = lambda call: Say([], "max_tokens") if len(server.calls) == 1 else {"colour": "red"}
    assert talk(root).colour == "red"
    assert [call.body["max_tokens"] for call in server.calls] == [1000, 3000]
    assert server.calls[0].text == server.calls[1].text
    assert spent(root) == server.bill


def test_a_refusal_goes_to_the_fallback_model_of_another_provider(server, root, model, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_FALLBACK_MODEL", "claude-haiku-5-5")
    server.override = lambda call: look_then_answer(call) if call.turn == 1 else Say([], "refusal")
    model.override = lambda call: {"colour": "red"}
    assert talk(root).colour == talk(root).colour == "red"
    (handed_over,) = model.calls
    assert [block["type"] for block in handed_over.body["messages"][1]["content"]] == ["tool_use"]
    assert spent(root) == server.bill + model.bill


@only(ResponsesServer, ChatServer)
@pytest.mark.parametrize(
    ("answer", "error", "says"),
    [
        (refuse(429, "You exceeded your current quota", "insufficient_quota"), Deferred, "Add credit"),
        (refuse(402, "Insufficient credits"), Deferred, "Add credit"),
        (refuse(429, "Slow down"), Throttled, "HTTP 429"),
        (refuse(400, "the request exceeds the available context size"), PromptTooLong, "too long"),
        (refuse(400, "It was flagged", "invalid_prompt"), BadReply, "fallback_model"),
        (refuse(400, "big does not support tools"), SetupError, "takes_tools: false"),
        (refuse(404, "No such model"), SetupError, "Check lead_model"),
        (Response([{"error": {"message": "API key not valid"}}], 400), SetupError, "refused the key"),
    ],
)
def test_each_way_of_saying_no_is_told_apart_and_costs_nothing(server, root, answer, error, says):
    server.override = lambda call: answer
    with pytest.raises(error, match=says):
        talk(root)
    assert spent(root) == 0


@only(ChatServer)
def test_a_schema_is_in_the_first_prompt_and_is_enforced_once_tools_are_done(server, root):
    talk(root)
    first, last = (request.json() for request in server.requests)
    assert '"enum":["red","green"]' in first["messages"][0]["content"]
    assert "tools" in first
    assert "response_format" not in first
    assert "tools" not in last
    assert last["response_format"]["json_schema"]["schema"]["required"] == ["colour", "note"]


@only(ChatServer)
def test_a_server_that_takes_no_schema_is_asked_again_without(server, root):
    def refuse_schemas(call):
        has_schema = "response_format" in server.requests[-1].json()
        return refuse(400, "This response_format type is unavailable") if has_schema else look_then_answer(call)

    server.override = refuse_schemas
    assert talk(root).colour == "green"
    assert spent(root) == server.bill


@only(ChatServer)
def test_inline_thinking_and_a_fence_are_not_taken_for_the_answer(server, root):
    server.override = lambda call: '<think>Is it {"colour": "red"}?</think>\n```json\n{"colour": "Green"}\n```'
    assert talk(root).colour == "green"


@only(OllamaServer)
def test_a_prompt_that_the_server_cut_is_an_error_until_the_server_is_mended(server, root):
    question = "Which colour is this leaf in the autumn? " * 600
    server.cuts_prompts_to = 4096 - 1024
    with pytest.raises(SetupError, match="OLLAMA_CONTEXT_LENGTH"):
        talk(root, question)
    server.cuts_prompts_to = None
    assert talk(root, question).colour == "green"


@only(OllamaServer)
def test_a_prompt_and_its_reply_fit_the_context(server, root, monkeypatch):
    monkeypatch.setenv("OLLAMA_CONTEXT_LENGTH", "2048")
    with pytest.raises(PromptTooLong):
        talk(root, "word " * 2000)
    assert not server.requests
    talk(root, "word " * 650)
    assert all(len(request.body) / 4 + request.json()["max_tokens"] <= 2048 for request in server.requests)


@only(OllamaServer)
def test_openais_key_and_account_go_to_no_other_server(server, root, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private-0123456789")
    talk(root)
    assert "private" not in str([request.headers for request in server.requests])


@only(OllamaServer)
def test_ollama_without_the_model_says_how_to_get_it(server, root, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_LEAD_MODEL", "ollama:other")
    assert "ollama pull other" in check_access(load_project(root))["ollama:other"]


def test_a_server_that_is_down_is_named(root, home, monkeypatch):
    with OllamaServer() as server:
        providers.use(server, home, monkeypatch)
    with pytest.raises(Unreachable, match="OLLAMA_HOST"):
        talk(root)


@only(providers.BedrockServer)
def test_a_cloud_without_credentials_says_what_to_set_and_costs_nothing(server, root, monkeypatch, tmp_path):
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "none"))
    monkeypatch.setenv("AWS_PROFILE", "absent")
    with pytest.raises(SetupError, match="AWS_REGION and your AWS credentials"):
        talk(root)
    assert spent(root) == 0


@pytest.mark.slow
def test_a_whole_report_is_written(server, cli, root, prefect_server):
    server.override = lambda call: None
    make_shop(root)
    result = cli("code", QUESTION, "--writer", "model", "--json").json()
    assert result["status"] == "complete"
    assert result["writer"] == "claude"
    assert result["cost_usd"] == float(server.bill)


@only(ResponsesServer)
def test_a_model_is_reached_through_the_proxy_unless_it_is_exempt(server, root, monkeypatch):
    with Loopback(server.respond) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        check_access(load_project(root))
        assert (len(proxy.requests), len(server.requests)) == (1, 0)
        monkeypatch.setenv("NO_PROXY", "127.0.0.0/8")
        check_access(load_project(root))
        assert (len(proxy.requests), len(server.requests)) == (1, 1)
