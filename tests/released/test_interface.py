"""A program or a script that was written against the first release keeps working."""

import inspect
from decimal import Decimal
from pkgutil import resolve_name

import pytest
import yaml

from nightdesk.blocks.budget import Budget
from nightdesk.cli.main import main
from nightdesk.engine.request import NoReport, Result
from nightdesk.errors import Deferred, InputError, NightdeskError, OverBudget, SetupError
from tests.released import scenario, surface
from tests.released.conftest import RELEASED
from tests.released.surface import missing

# The release refuses "?" for each of these, which shows that its variable is read.
TYPED_SETTINGS = """budget writer code_caps stagger_seconds enabled max_papers_per_session default_priority
    auto_process_priorities paper_cap tasks commit mark_sources batch_api paper_sources arxiv_delay_seconds
    reuse_evidence schedules timezone watch daily_budget prices searxng_url tavily_url arxiv_url semanticscholar_url
    openalex_url crossref_url retry_seconds"""
# These run a whole investigation. The tests of resuming see the same keys in every default run.
SLOW_COMMANDS = ("papers ask", "papers auto", "papers search", "queue run", "web")


def test_the_comparison_allows_additions_and_names_losses():
    released = {"flags": {"--writer": {"choices": ["auto", "claude"], "default": "auto"}, "--fresh": {}}}
    more = {"flags": {"--writer": {"choices": ["auto", "model", "claude"], "default": "auto"}, "--fresh": {}, "-x": {}}}
    less = {"flags": {"--writer": {"choices": ["auto"], "default": "model"}}}
    assert missing(released, more) == []
    assert missing(released, less) == [
        "/flags/--writer/choices has lost 'claude'",
        "/flags/--writer/default was 'auto' and is 'model'",
        "/flags/--fresh is gone",
    ]


def test_every_command_keeps_its_arguments_and_flags():
    today = surface.describe_commands(main)
    for name, released in RELEASED["commands"].items():
        assert missing(released["flags"], today[name]["flags"], name) == []
        for flag, described in today[name]["flags"].items():
            assert flag in released["flags"] or not described["required"], f"{name} now needs {flag}"
        arguments = today[name]["arguments"]
        assert len(arguments) >= len(released["arguments"]), name
        for position, argument in enumerate(arguments):
            was = dict(enumerate(released["arguments"])).get(position, {"required": False, "many": False})
            assert was["required"] or not argument["required"], f"{name} now needs argument {position + 1}"
            assert argument["many"] or not was["many"], f"{name} now takes one word only"


@pytest.mark.parametrize("name", RELEASED["flows"])
def test_a_flow_keeps_its_parameters_in_order(name):
    released, today = RELEASED["flows"][name], surface.describe_flow(name)
    assert (today["name"], today["is_async"]) == (released["name"], released["is_async"])
    assert len(today["parameters"]) >= len(released["parameters"])
    for was, now in zip(released["parameters"], today["parameters"], strict=False):
        assert missing(was, now, was["name"]) == []
    for added in today["parameters"][len(released["parameters"]) :]:
        assert "default" in added, f"{added['name']} is new, so it needs a default"


def test_every_deployment_is_still_deployed(cli, root):
    assert cli("init").code == 0
    today = yaml.safe_load((root / "prefect.yaml").read_text())
    by_entrypoint = {deployment["entrypoint"]: deployment for deployment in today["deployments"]}
    for released in RELEASED["prefect.yaml"]["deployments"]:
        relied_on = {key: value for key, value in released.items() if key != "description"}
        assert missing(relied_on, by_entrypoint[released["entrypoint"]], released["entrypoint"]) == []


def test_the_names_in_a_released_prefect_yaml_can_be_imported(cli):
    [[step]] = RELEASED["prefect.yaml"]["build"]
    assert inspect.iscoroutinefunction(resolve_name(step))
    flow_names = {name.rpartition(":")[2]: flow["name"] for name, flow in RELEASED["flows"].items()}
    for deployment in RELEASED["prefect.yaml"]["deployments"]:
        entrypoint = deployment["entrypoint"]
        assert resolve_name(entrypoint).name == flow_names[entrypoint.rpartition(".")[2]]


def test_every_mcp_tool_keeps_its_parameters(root):
    today = surface.describe_tools(root)
    for tool, released in RELEASED["tools"].items():
        assert released.keys() <= today[tool].keys(), tool
        for parameter, required in today[tool].items():
            assert released.get(parameter) or not required, f"{tool} now needs {parameter}"


def test_every_setting_is_still_accepted(cli, root, home):
    home.mkdir()
    price = {"input": 1, "output": 5, "cache_read": 0.1, "long_prompt_tokens": 9, "long_prompt_factor": 2}
    changed = {"daily_budget": 3, "prices": {"my-model": price | {"effort": False}}}
    (root / "nightdesk.yaml").write_text(yaml.safe_dump(RELEASED["settings"] | {"budget": 2, "writer": "claude"}))
    (home / "config.yaml").write_text(yaml.safe_dump(RELEASED["user settings"] | changed))
    ran = cli("budget", "--json")
    assert (ran.code, ran.err) == (0, "")
    assert (ran.json()["budget"], ran.json()["overall"]["budget"]) == (2, 3)


@pytest.mark.parametrize(
    "variable", ["ANTHROPIC_BASE_URL", *(f"NIGHTDESK_{name.upper()}" for name in TYPED_SETTINGS.split())]
)
def test_a_variable_is_still_read(cli, monkeypatch, variable):
    monkeypatch.setenv(variable, "?")
    ran = cli("budget")
    assert ran.code == 2
    assert variable in ran.err


def _json_cases():
    for command in RELEASED["json"]:
        is_slow = command.startswith(SLOW_COMMANDS) and "--dry-run" not in command
        yield pytest.param(command, marks=[pytest.mark.slow] if is_slow else [])


@pytest.mark.parametrize("command", list(_json_cases()))
def test_a_command_keeps_its_json_keys_and_exit_code(cli, stored, prefect_server, command):
    scenario.make_stale(stored)
    ran = cli(*scenario.arguments(command, stored), "--json")
    assert ran.code == RELEASED["json"][command]["exit"], ran.err
    assert set(RELEASED["json"][command]["keys"]) - surface.key_paths(ran.json()) == set()


@pytest.mark.slow
def test_up_keeps_its_json_keys_and_deployment_names(cli, stored, prefect_server):
    try:
        desk = cli("up", "--detach", "--writer", "claude", "--json").json()
    finally:
        cli("down")
    keys = "status ui api deployments writer batch_writer timezone schedules max_daily_cost_usd log"
    keys += " schedules[].name schedules[].cron schedules[].off_because schedules[].next_run"
    assert set(keys.split()) - surface.key_paths(desk) == set()
    flows = {name.partition("/")[0] for name in desk["deployments"]}
    assert flows >= {flow["name"] for flow in RELEASED["flows"].values()} - {"ask-papers"}


def test_errors_keep_their_kinds_and_exit_codes():
    errors = [NightdeskError, InputError, SetupError, Deferred, OverBudget]
    assert [error("why").exit_code for error in errors] == [1, 2, 1, 3, 3]
    assert all(issubclass(error, NightdeskError) for error in [*errors, NoReport])
    assert issubclass(OverBudget, Deferred)


def test_a_result_keeps_its_fields():
    released = {
        "status": "failed",
        "report": None,
        "cost_usd": 0.25,
        "writer": "claude",
        "claims": {"kept": 1, "removed": 2},
        "message": "Why.",
        "id": "abc",
        "unknown_usd": 0.5,
        "cause": "input",
        "extra": {"mode": "quick"},
    }
    result = Result.model_validate(released)
    assert missing(released, result.model_dump(mode="json")) == []
    assert (result.cost_usd, result.exit_code) == (Decimal("0.25"), 2)
    assert NoReport(result).result is result


def test_the_budget_block_holds_a_users_own_call_to_the_caps(cli, root):
    budget = Budget(daily_cap=1, timezone="Europe/Berlin", ledger_url=None, today="")
    assert Budget.get_block_type_slug() == "nightdesk-budget"
    reservation = budget.reserve(project=str(root), worst_case=Decimal("0.90"), label="transcribe a talk")
    with pytest.raises(OverBudget):
        budget.reserve(str(root), Decimal("0.20"), "another")
    budget.settle(project=str(root), reservation=reservation, cost=Decimal("0.04"))
    assert cli("budget", "--json").json()["spent"] == 0.04
