"""The other projects whose libraries this one may read."""

import logging
from collections.abc import Iterator
from pathlib import Path

from nightdesk.errors import NightdeskError
from nightdesk.settings import layers
from nightdesk.settings.project import Project
from nightdesk.settings.schema import Config

log = logging.getLogger(__name__)


def other_projects(project: Project) -> Iterator[tuple[Path, Config]]:
    """The root and settings of each of `libraries`. Their `.env` is not read, and nothing may be written there."""
    for written in project.config.libraries:
        root = (project.root / Path(written.replace("\\", "/")).expanduser()).resolve()
        if root.is_dir():
            yield root, _config_of(root)
        else:
            log.warning("The library %s does not exist, so it is left out. Check `libraries` in nightdesk.yaml.", root)


def _config_of(root: Path) -> Config:
    try:
        stated = layers.from_project_json(root / ".openagents" / "project.json")
        return layers.validate(Config, stated, layers.from_yaml(root / "nightdesk.yaml"))
    except NightdeskError as error:
        log.warning("%s That library is searched in the default folders.", error)
        return Config()
