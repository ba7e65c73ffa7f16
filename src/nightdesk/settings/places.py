"""Where the project and the user's own state lie. Cheap to import, for commands that need no more."""

import os
from pathlib import Path

import platformdirs


def home_dir() -> Path:
    return Path(os.environ.get("NIGHTDESK_HOME") or platformdirs.user_data_dir("nightdesk")).expanduser().resolve()


def find_root(start: Path) -> Path:
    """The enclosing git root, else `start`."""
    return next((folder for folder in (start, *start.parents) if (folder / ".git").exists()), start)
