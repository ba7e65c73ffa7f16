"""A project: its root, its settings and the user's keys."""

import io
import logging
import os
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from dotenv import dotenv_values

from nightdesk.decoding import read_text
from nightdesk.errors import InputError, SetupError
from nightdesk.secrets import KEY_VARIABLES, conceal
from nightdesk.settings import layers
from nightdesk.settings.places import home_dir
from nightdesk.settings.providers import Endpoint, find_endpoint
from nightdesk.settings.schema import Config, UserConfig, WriterChoice, WriterName

log = logging.getLogger(__name__)

BLOCK_COPY = "budget-block.yaml"
"""The Budget block's policy as a flow last saw it, so that commands can honour it without importing Prefect."""


@dataclass(frozen=True)
class Project:
    root: Path
    home: Path
    config: Config
    user: UserConfig
    keys: dict[str, str] = field(repr=False)
    """By variable name, such as ANTHROPIC_API_KEY. Only those that are set."""
    from_variables: frozenset[str] = frozenset()
    """The settings that the environment or .env gave, such as `budget`."""

    @property
    def queue_path(self) -> Path:
        return self.root / "reports" / "queue.md"

    @property
    def ledger_url(self) -> str:
        return self.user.ledger_url or f"sqlite:///{self.home / 'ledger.db'}"

    def state_dir(self) -> Path:
        """`.nightdesk/`, for indexes, locks and previous versions. It ignores itself in git."""
        folder = self.root / ".nightdesk"
        ignore = folder / ".gitignore"
        try:
            if not ignore.exists():
                folder.mkdir(exist_ok=True)
                staged = folder / f".{os.urandom(6).hex()}.nightdesk-tmp"  # a full disk must not leave it empty
                try:
                    staged.write_text("*\n")
                    staged.replace(ignore)
                finally:
                    staged.unlink(missing_ok=True)
        except OSError as error:
            raise SetupError(f"Cannot write {ignore}: {error.strerror}. Check free space and permissions.") from None
        return folder

    def now(self) -> datetime:
        """The time in the budget's zone, whose midnight starts a new day."""
        return datetime.now(ZoneInfo(self.user.timezone)) if self.user.timezone else datetime.now().astimezone()

    def relative(self, path: Path) -> str:
        """A path as output shows it: relative to the project if inside it."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def endpoint(self, model: str) -> Endpoint:
        return find_endpoint(model, self.user, self.keys)

    def missing_key(self) -> str | None:
        """The variable of a key that the lead or the reader needs and that is not set."""
        for model in (self.config.lead_model, self.config.reader_model):
            endpoint = self.endpoint(model)
            if endpoint.lacks_key:
                return endpoint.settings.key_variable
        return None

    def pick_writer(self, choice: WriterChoice | None = None, *, batch: bool = False) -> WriterName:
        """Resolve `auto`. With no key, a batch stops rather than use up its items on a writer nobody chose."""
        choice = self.config.writer if choice in (None, "auto") else choice
        if choice == "extractive":
            return "extractive"
        missing = self.missing_key()
        if not missing:
            return "claude"
        named_a_provider = ":" in self.config.lead_model + self.config.reader_model
        if choice != "auto" or batch or named_a_provider:
            raise SetupError(
                f"{missing} is not set. Set it in the environment or the project's .env, "
                "or pass --writer extractive for free briefs of quotations."
            )
        log.warning("No model is set up (%s, or `lead_model`), so this is a free, extractive brief.", missing)
        return "extractive"


def load_user_config(home: Path) -> UserConfig:
    block, own = layers.from_yaml(home / BLOCK_COPY), layers.from_yaml(home / "config.yaml")
    user = layers.validate(UserConfig, block, own, layers.from_variables(os.environ, UserConfig))
    caps = [cap for cap in (user.daily_budget, layers.validate(UserConfig, block).daily_budget) if cap is not None]
    return user.model_copy(update={"daily_budget": min(caps, default=None)})


def load_project(root: Path | str) -> Project:
    root = Path(root).expanduser().resolve()
    if not root.is_dir():
        raise InputError(f"The project folder {root} does not exist. Check the path.")
    variables = _read_dotenv(root / ".env") | {name: value for name, value in os.environ.items() if value.strip()}
    given = layers.from_variables(variables, Config)
    config = layers.validate(Config, *_file_layers(root), given)
    user = load_user_config(home_dir())
    own_variables = [provider.key_variable for provider in user.providers.values() if provider.key_variable]
    keys = {name: variables[name].strip() for name in (*KEY_VARIABLES, *own_variables) if name in variables}
    for key in keys.values():
        conceal(key)
    return Project(root, home_dir(), config, user, keys, frozenset(given.values))


def other_projects(project: Project) -> list[Project]:
    """The projects in `libraries`, with their own settings. They are only ever read."""
    found = []
    for written in project.config.libraries:
        root = (project.root / Path(written.replace("\\", "/")).expanduser()).resolve()
        if not root.is_dir():
            log.warning("The library %s does not exist, so it is left out. Check `libraries` in nightdesk.yaml.", root)
        elif root != project.root:
            try:
                config = layers.validate(Config, *_file_layers(root))
            except InputError as error:
                log.warning("%s The usual folders of that library are used.", error)
                config = Config()
            found.append(replace(project, root=root, config=config))
    return found


def _file_layers(root: Path) -> list[layers.Layer]:
    return [layers.from_project_json(root / ".openagents" / "project.json"), layers.from_yaml(root / "nightdesk.yaml")]


def _read_dotenv(path: Path) -> dict[str, str]:
    if not path.is_file():  # a folder of that name is often a virtual environment
        return {}
    values = dotenv_values(stream=io.StringIO(read_text(path, layers.MAX_BYTES)), interpolate=False)
    protected = {"NIGHTDESK_HOME", *map(layers.variable_name, UserConfig.model_fields.keys() - {"timezone"})}
    for name in sorted(protected & values.keys() - os.environ.keys()):
        log.warning("%s: %s is ignored, because only the real environment may set it. Export it instead.", path, name)
    return {name: value for name, value in values.items() if value and value.strip()}
