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
    track: Cron = "0 4 * * *"


class Config(SettingsModel):
    """`nightdesk.yaml`."""

    name: str | None = None
    """What paper summaries call the project. The default comes from its README."""
    description: str | None = None
    """What the project is about, for a summary's Relevance section. The default comes from its README."""
    budget: Dollars = Decimal(5)
    """Dollars a day for all of the project's work. The queue file's `budget:` wins, unless the variable is lower."""
    writer: Annotated[WriterChoice, _lower] = "auto"
    """Who writes reports: `model`, `extractive` (quotations, for free), or `auto` for a model if one is set up."""
    lead_model: str = "claude-sonnet-5-6"
    """The model that plans and writes, such as `openai:gpt-6-sol` or `ollama:qwen3:8b`."""
    reader_model: str = Field(default_factory=_default_reader)
    """The model that reads sources. If the lead is another provider's, the default is the lead."""
    fallback_model: str | None = None
    """The model that is asked when another refuses. The default is the other of the lead and the reader."""
    effort: Annotated[Effort | None, _lower] = None
    """How hard the models think: `low`, `medium` or `high`. By default each step chooses."""
    code_caps: CodeCaps = CodeCaps()
    """A code question's cap in dollars, by tier."""
    sources: Annotated[list[str], _one_or_many] = []
    """Files, folders and URLs that web research reads instead of searching."""
    stagger_seconds: Seconds = 15
    """The gap between the queue's paid starts."""

    enabled: bool = True
    """Whether the paper researcher is on."""
    max_papers_per_session: Annotated[int, Field(ge=0)] = 5
    """How many papers one `papers auto` takes."""
    default_priority: Annotated[Priority, _upper] = "MEDIUM"
    """The priority of a requested paper that names none."""
    analysis_patterns: Annotated[list[ProjectPath], _one_or_many] = ["docs/research/analysis/*.md"]
    """The documents whose requests for papers `papers auto` reads."""
    summary_output_dir: ProjectPath = "docs/research/paper-summaries"
    """Where summaries are written."""
    registry_path: ProjectPath = "docs/research/papers.jsonl"
    """The registry of papers."""
    auto_process_priorities: Annotated[list[Annotated[Priority, _upper]], _commas] = ["HIGH", "MEDIUM"]
    """The priorities that `papers auto` takes."""
    id_prefix: str = "oa"
    """What the ids of new tasks start with."""
    paper_cap: Dollars = Decimal("0.30")
    """The most that one summary may cost, in dollars."""
    tasks: bool = True
    """Whether each paper gets a task in `.openagents/tasks.jsonl`."""
    commit: bool = False
    """Whether each summary is committed to git."""
    mark_sources: bool = False
    """Whether a finished paper is marked in the document that asked for it."""
    batch_api: bool = False
    """Whether `papers auto` uses Anthropic's Message Batches, at half the price and with a longer wait."""
    paper_sources: Annotated[list[Annotated[PaperSource, _lower]], _commas] = [
        "arxiv",
        "semanticscholar",
        "openalex",
        "crossref",
        "web",
    ]
    """Where papers are looked up, in order."""
    arxiv_delay_seconds: Seconds = 3
    """The gap between requests to arXiv."""
    topics: Annotated[list[str], _commas] = []
    """What `papers discover` looks for."""
    categories: Annotated[list[str], _commas] = []
    """The arXiv categories that `papers discover` looks in, such as `cs.AI`."""

    libraries: Annotated[list[str], _one_or_many] = []
    """Other projects whose reports and summaries may be read."""
    reuse_evidence: bool = True
    """Whether research starts from earlier reports' evidence that still verifies."""

    schedules: Schedules = Schedules()
    """When the deployments run, as cron expressions. `off` turns one off."""
    timezone: Zone | None = None
    """The time zone of the schedules. The default is your own."""
    watch: bool = False
    """Whether the worker starts a run when the queue or an analysis document changes."""
    notify: str | None = None
    """The Prefect notification block that the digest is sent through, such as `slack-webhook/team`."""


class Price(SettingsModel):
    """Dollars per million tokens."""

    input: Dollars
    """Dollars per million tokens of prompt."""
    output: Dollars
    """Dollars per million tokens of reply, thinking included."""
    cache_read: Dollars | None = None
    """Dollars per million tokens that are read from the cache. The default is the input price."""
    long_prompt_tokens: int | None = None
    """The length past which a prompt counts as long."""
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
    """Dollars a day over all of your projects."""
    timezone: Zone | None = None
    """Whose midnight starts a new day's budget. The default is the machine's."""
    ledger_url: str | None = Field(default=None, repr=False)
    """The ledger, as an SQLAlchemy URL. The default is SQLite in the home."""
    providers: dict[str, ProviderSettings] = {}
    """Services that run models, by a name of your choice."""
    prices: dict[str, Price] = {}
    """Prices that are not built in or that you want to replace, by model."""
    allow_hosts: Annotated[list[str], _commas] = []
    """Private or loopback hosts that pages may be fetched from."""
    contact_email: str | None = None
    """Given to services that ask who is calling."""
    anthropic_base_url: Url = "https://api.anthropic.com"
    """Anthropic's API, or a gateway to it."""
    anthropic_workspace_id: str | None = None
    """The workspace to bill, for a key that is not tied to one."""
    openai_base_url: Url = "https://api.openai.com/v1"
    """OpenAI's API, or a gateway to it."""
    searxng_url: Url | None = None
    """A SearXNG server to search with. `/search` is appended."""
    tavily_url: Url = "https://api.tavily.com"
    """Tavily's API. `/search` is appended."""
    arxiv_url: Url = "https://export.arxiv.org"
    """arXiv, or a mirror that has `/api/query`, `/html/ID` and `/pdf/ID`."""
    semanticscholar_url: Url = "https://api.semanticscholar.org"
    """Semantic Scholar's API, or a mirror."""
    openalex_url: Url = "https://api.openalex.org"
    """OpenAlex's API, or a mirror."""
    crossref_url: Url = "https://api.crossref.org"
    """Crossref's API, or a mirror."""
    retry_seconds: Seconds = 2
    """The first wait before a task is retried; later waits are longer."""
