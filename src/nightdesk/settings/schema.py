"""Every setting, with its default. `Config` is a project's to set; `UserConfig` is the user's alone."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from nightdesk.money import parse_dollars


def _dollars(value: object) -> Decimal:
    return parse_dollars(format(value, "f") if isinstance(value, Decimal) else str(value))


def _listed(value: object) -> object:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone; write one such as Europe/Berlin") from None
    return name


def _inside_project(path: str) -> str:
    path = path.replace("\\", "/")
    if re.match(r"/|~|[A-Za-z]:", path) or ".." in path.split("/"):
        raise ValueError(f"{path!r} leads outside the project; write a path relative to it")
    return path


def _web_address(url: str) -> str:
    if not re.match(r"https?://[^\s/]", url):
        raise ValueError("it must start with http:// or https://")
    return url.rstrip("/")


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("write the name of a variable in capitals, such as LAB_KEY, and put the key in that variable")
    return name


def _off(value: object) -> object:
    return None if value is False or str(value).lower() in ("off", "false", "no", "none", "never") else value


def _default_reader(settings: dict[str, Any]) -> str:
    """Whoever names another provider's model as the lead may have no Anthropic key, so that model reads too."""
    lead: str = settings.get("lead_model", "")
    return lead if ":" in lead and not lead.startswith("anthropic:") else "claude-haiku-5-5"


_lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_upper = BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value)
_commas = BeforeValidator(_listed)
_one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)

Dollars = Annotated[Decimal, BeforeValidator(_dollars)]
Seconds = Annotated[float, Field(ge=0, le=86_400)]
Zone = Annotated[str, AfterValidator(_known_zone)]
ProjectPath = Annotated[str, AfterValidator(_inside_project)]
Url = Annotated[str, AfterValidator(_web_address)]
Cron = Annotated[str | None, BeforeValidator(_off)]

WriterName = Literal["claude", "extractive"]
"""As it is stored and shown in JSON. `claude` stands for any model: programs and interrupted runs rely on the word."""
WriterChoice = Literal["auto", "model", "claude", "extractive"]
Effort = Literal["low", "medium", "high"]
ProviderKind = Literal["anthropic", "bedrock", "vertex", "foundry", "openai", "openai-compatible"]
Priority = Literal["HIGH", "MEDIUM", "LOW"]
PaperSource = Literal["arxiv", "semanticscholar", "openalex", "crossref", "web"]


class SettingsModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)


class CodeCaps(SettingsModel):
    simple: Dollars = Decimal("0.50")
    medium: Dollars = Decimal("1.50")
    complex: Dollars = Decimal("3.00")


class Schedules(SettingsModel):
    """Cron expressions; `off` turns one off."""

    queue: Cron = "0 1 * * *"
    papers: Cron = "0 3 * * *"
    digest: Cron = "0 7 * * *"
    refresh: Cron = None
    discover: Cron = "0 5 * * 1"


class Config(SettingsModel):
    """`nightdesk.yaml`."""

    name: str | None = None
    description: str | None = None
    budget: Dollars = Decimal(5)
    writer: Annotated[WriterChoice, _lower] = "auto"
    lead_model: str = "claude-sonnet-5-6"
    reader_model: str = Field(default_factory=_default_reader)
    fallback_model: str | None = None
    effort: Annotated[Effort | None, _lower] = None
    code_caps: CodeCaps = CodeCaps()
    sources: Annotated[list[str], _one_or_many] = []
    stagger_seconds: Seconds = 15

    enabled: bool = True
    max_papers_per_session: Annotated[int, Field(ge=0)] = 5
    default_priority: Annotated[Priority, _upper] = "MEDIUM"
    analysis_patterns: Annotated[list[ProjectPath], _one_or_many] = ["docs/research/analysis/*.md"]
    summary_output_dir: ProjectPath = "docs/research/paper-summaries"
    registry_path: ProjectPath = "docs/research/papers.jsonl"
    auto_process_priorities: Annotated[list[Annotated[Priority, _upper]], _commas] = ["HIGH", "MEDIUM"]
    id_prefix: str = "oa"
    paper_cap: Dollars = Decimal("0.30")
    tasks: bool = True
    commit: bool = False
    mark_sources: bool = False
    batch_api: bool = False
    paper_sources: Annotated[list[Annotated[PaperSource, _lower]], _commas] = [
        "arxiv",
        "semanticscholar",
        "openalex",
        "crossref",
        "web",
    ]
    arxiv_delay_seconds: Seconds = 3
    topics: Annotated[list[str], _commas] = []
    categories: Annotated[list[str], _commas] = []

    libraries: Annotated[list[str], _one_or_many] = []
    reuse_evidence: bool = True

    schedules: Schedules = Schedules()
    timezone: Zone | None = None
    watch: bool = False
    notify: str | None = None


class Price(SettingsModel):
    """Dollars per million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    """The input price, if not given."""
    long_prompt_tokens: int | None = None
    long_prompt_factor: Decimal = Decimal(1)
    """Every token costs this many times more once the prompt passes `long_prompt_tokens`."""
    long_prompt_output_factor: Decimal | None = None
    """The factor for output, where it differs."""
    effort: bool = True
    """Whether the model takes an effort level."""
    context: Annotated[int | None, Field(gt=0)] = None
    """The model's context in tokens, where it differs from its provider's."""


class ProviderSettings(SettingsModel):
    """A service that runs models."""

    kind: Annotated[ProviderKind, _lower] = "openai-compatible"
    """Which API it speaks. `openai` is the Responses API, and `openai-compatible` is Chat Completions."""
    base_url: Url | None = None
    """Its address, such as `http://127.0.0.1:8080/v1`."""
    key_variable: Annotated[str, AfterValidator(_variable_name)] | None = None
    """The name of the variable that holds its key, if it needs one."""
    context: Annotated[int | None, Field(gt=0)] = None
    """How many tokens a prompt and its reply may take together."""
    free: bool = False
    """Whether a model with no entry under `prices` costs nothing. Otherwise it is refused."""
    price_factor: Annotated[Decimal, Field(gt=0)] = Decimal(1)
    """What prices are multiplied by here, such as 1.1 at a regional address."""
    takes_schema: bool = True
    """Whether a request may carry a JSON schema. If not, the schema is given in the prompt."""
    takes_tools: bool = True
    """Whether its models can call tools. If not, readers read only what the search found."""
    takes_effort: bool = False
    """Whether a compatible server takes `reasoning_effort`."""
    output_limit: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    """What a compatible server calls the limit on a reply's length."""


class UserConfig(SettingsModel):
    """`config.yaml` under the home. A cloned repository cannot set these, so it cannot redirect a key or lift a cap."""

    daily_budget: Dollars | None = None
    timezone: Zone | None = None
    ledger_url: str | None = Field(default=None, repr=False)
    providers: dict[str, ProviderSettings] = {}
    prices: dict[str, Price] = {}
    allow_hosts: Annotated[list[str], _commas] = []
    contact_email: str | None = None
    anthropic_base_url: Url = "https://api.anthropic.com"
    anthropic_workspace_id: str | None = None
    openai_base_url: Url = "https://api.openai.com/v1"
    searxng_url: Url | None = None
    tavily_url: Url = "https://api.tavily.com"
    arxiv_url: Url = "https://export.arxiv.org"
    semanticscholar_url: Url = "https://api.semanticscholar.org"
    openalex_url: Url = "https://api.openalex.org"
    crossref_url: Url = "https://api.crossref.org"
    retry_seconds: Seconds = 2
    """The first wait before a task is retried; later waits are longer."""
