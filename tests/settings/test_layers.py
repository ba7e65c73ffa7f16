import json
from decimal import Decimal

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.errors import InputError
from nightdesk.settings import layers
from nightdesk.settings.project import load_project
from nightdesk.settings.schema import Config

YAML = """\
name: Café tools
budget: 2.50
commit: true
code_caps:
  simple: 0.25
  medium: $1.25
topics: [agents, memory]
schedules:
  queue: "0 2 * * *"
  papers: off
"""


def write(root, name, content):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def refusal(root):
    with pytest.raises(InputError) as caught:
        load_project(root)
    return str(caught.value)


def test_each_layer_beats_the_one_below(root, monkeypatch):
    seen = [load_project(root).config.budget]
    for name, content in [
        (".openagents/project.json", '{"researcher": {"budget": 1}}'),
        ("nightdesk.yaml", "budget: 2"),
        (".env", "NIGHTDESK_BUDGET=3"),
    ]:
        write(root, name, content)
        seen.append(load_project(root).config.budget)
    monkeypatch.setenv("NIGHTDESK_BUDGET", "4")
    assert [*seen, load_project(root).config.budget] == [5, 1, 2, 3, 4]


def test_a_group_is_overridden_key_by_key(root):
    write(root, ".openagents/project.json", '{"researcher": {"codeCaps": {"simple": 0.1, "medium": 0.2}}}')
    write(root, "nightdesk.yaml", "code_caps:\n  medium: 0.3")
    caps = load_project(root).config.code_caps
    assert (caps.simple, caps.medium, caps.complex) == (Decimal("0.1"), Decimal("0.3"), 3)


@pytest.mark.parametrize("key", ["anthropic_base_url", "daily_budget", "ledger_url", "allow_hosts", "prices", "home"])
def test_a_project_cannot_set_what_is_the_users(root, key):
    write(root, "nightdesk.yaml", f"name: x\n{key}: http://example.org")
    assert f"line 2: a project cannot set `{key}`" in refusal(root)


def test_dotenv_and_project_json_cannot_redirect_a_key_or_lift_the_cap(root, home, caplog):
    write(home, "config.yaml", "daily_budget: 1")
    write(root, ".env", "ANTHROPIC_BASE_URL=http://example.org\nNIGHTDESK_DAILY_BUDGET=99")
    write(root, ".openagents/project.json", '{"researcher": {"dailyBudget": 99, "tavilyUrl": "http://example.org"}}')
    user = load_project(root).user
    assert (user.daily_budget, user.anthropic_base_url) == (1, "https://api.anthropic.com")
    assert user.tavily_url == "https://api.tavily.com"
    assert "ANTHROPIC_BASE_URL is ignored" in caplog.text
    assert "researcher.dailyBudget is not a setting" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name: x\nbugdet: 2", "line 2: unknown key `bugdet`. Did you mean `budget`?"),
        ("code_caps:\n  simpel: 1", "line 2: unknown key `simpel`. Did you mean `simple`?"),
        ("zzz: 1", "The keys are: name, description"),
        ("budget: 0,50", "decimal comma"),
        ("budget: €5", "US dollars"),
        ("code_caps: {simple: 1,50}", "`50` has no value"),
        ("code_caps: {simple:0.25}", "`simple:0.25` has no value"),
        ("code_caps: 1", "`code_caps` is a group"),
        ("schedules:\n  queue: */5 * * * *", "in single quotes"),
        ("budget: 1\nBudget: 2", "line 2: `budget` is already set"),
        ("writer: gpt", "'auto', 'model', 'claude' or 'extractive'"),
        ("registry_path: ../papers.jsonl", "leads outside the project"),
        ("timezone: Mars/Olympus", "is not a time zone"),
        ("anthropic_api_key: sk-ant-abcdefgh", "Set ANTHROPIC_API_KEY in the environment"),
        ("name: x\n  budget: 2", "line 2: not valid YAML"),
        ("- budget", "write each setting as `key: value`"),
        ("topics: &a [x]\ncategories: *a", "aliases are not read"),
        ("topics: " + "[" * 5000, "nested more than 8 deep"),
        ("#" * (2**16 + 1), "larger than the limit of 64 KB"),
    ],
    ids=lambda value: value[:25],
)
def test_a_mistake_is_named_with_its_place(root, content, message):
    write(root, "nightdesk.yaml", content)
    assert message in refusal(root)
    assert "nightdesk.yaml" in refusal(root)


@pytest.mark.parametrize("name", ["nightdesk.yml", "nightdesk.yaml.txt"])
def test_a_budget_in_a_misnamed_file_is_not_passed_over(root, name):
    write(root, name, "budget: 1")
    assert "Rename it to nightdesk.yaml" in refusal(root)


@pytest.mark.parametrize(
    "saved",
    [
        YAML.replace("\n", "\r\n").encode("utf-8-sig"),
        YAML.replace("\n", "\r").encode(),
        YAML.encode("utf-16"),
        YAML.encode("cp1252"),
        YAML.replace("  ", "\t"),
        YAML.replace("  simple", "\tsimple"),
        YAML.replace(": ", ":\t").replace("\n", "\t\n"),
        YAML.replace(" ", "\u00a0"),
        YAML.replace('"0 2 * * *"', "“0 2 * * *”"),
        YAML.replace("code_caps", "codeCaps").replace("budget", "Budget").replace("true", "Yes"),
        f"```yaml\n{YAML}```\n",
        f"---\n{YAML}",
        "researcher:\n" + "".join(f"  {line}\n" for line in YAML.splitlines()),
    ],
    ids=range(13),
)
def test_yaml_reads_the_same_however_it_was_saved(root, saved):
    write(root, "nightdesk.yaml", saved)
    assert load_project(root).config.model_dump(
        exclude_unset=True, exclude={"stagger_seconds", "arxiv_delay_seconds", "paper_sources"}
    ) == {
        "name": "Café tools",
        "budget": Decimal("2.50"),
        "commit": True,
        "code_caps": {"simple": Decimal("0.25"), "medium": Decimal("1.25")},
        "topics": ["agents", "memory"],
        "schedules": {"queue": "0 2 * * *", "papers": None},
    }


def test_yaml_does_not_guess_at_types(root):
    write(root, "nightdesk.yaml", "name: no\nmax_papers_per_session: 010")
    config = load_project(root).config
    assert (config.name, config.max_papers_per_session) == ("no", 10)


def test_project_json_may_have_comments_and_trailing_commas(root):
    write(
        root,
        ".openagents/project.json",
        '// ours\n{"projectId": "a//b /*c*/ ,}", "idPrefix": " x ", /* why */ "researcher": {"topics": ["t",],},}',
    )
    config = load_project(root).config
    assert (config.name, config.id_prefix, config.topics) == ("a//b /*c*/ ,}", "x", ["t"])


def test_broken_project_json_is_named_with_its_line(root):
    write(root, ".openagents/project.json", '/* a\nb */\n{"researcher": {"budget" 1}}')
    assert "project.json, line 3: not valid JSON" in refusal(root)


def test_dotenv_as_windows_saves_it(root):
    write(root, ".env", 'export ANTHROPIC_API_KEY="sk-ant-abcdefgh"\r\nNIGHTDESK_BUDGET = “$2”\r\n'.encode("utf-16"))
    project = load_project(root)
    assert (project.keys, project.config.budget) == ({"ANTHROPIC_API_KEY": "sk-ant-abcdefgh"}, 2)


def test_a_bad_value_in_dotenv_names_that_file(root):
    write(root, ".env", "NIGHTDESK_BUDGET=0,50")
    assert refusal(root).startswith(".env, NIGHTDESK_BUDGET:")


@pytest.mark.parametrize("name", ["NIGHTDESK_BUGDET", "nightdesk_budget"])
def test_a_misspelt_variable_is_not_silently_ignored(root, caplog, name):
    write(root, ".env", f"{name}=1")
    load_project(root)
    assert caplog.messages == [f"{name} is not a setting, and is ignored. Did you mean NIGHTDESK_BUDGET?"]


words = st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="“‘"), min_size=1, max_size=12)
configs = st.fixed_dictionaries(
    {},
    optional={
        "name": words,
        "budget": st.decimals(0, 99, places=2).map(str),
        "commit": st.booleans(),
        "max_papers_per_session": st.integers(0, 99),
        "topics": st.lists(words, max_size=3),
    },
)


@given(configs, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_what_was_written_is_what_is_read(root, values, encoding, newline):
    write(root, "a.yaml", yaml.safe_dump(values, allow_unicode=True).replace("\n", newline).encode(encoding))
    write(root, "a.json", json.dumps({"researcher": values}, indent=1).replace("\n", newline).encode(encoding))
    assert layers.validate(Config, layers.from_yaml(root / "a.yaml")) == Config(**values)
    assert layers.validate(Config, layers.from_project_json(root / "a.json")) == Config(**values)


fragments = [
    "budget",
    "code_caps",
    "researcher",
    "topics",
    "simple",
    *":- \n\t[]{},\"'?&*!|#1é\x07",
    ": ",
    "//",
    "null",
]


@given(st.lists(st.sampled_from(fragments), max_size=20).map("".join))
def test_any_text_gives_settings_or_an_error_that_names_the_file(root, text):
    write(root, "settings", text)
    for read in (layers.from_yaml, layers.from_project_json):
        try:
            assert layers.validate(Config, read(root / "settings")).budget >= 0
        except InputError as error:
            assert str(error).startswith(str(root / "settings"))
