"""Each module is a fuzz target: `SEEDS`, `WORDS` for the mutator to splice in, and `check(data)`, which asserts."""

import pkgutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from nightdesk.settings.project import Project
from nightdesk.settings.schema import Config, UserConfig

NAMES = [module.name for module in pkgutil.iter_modules(__path__)]


@contextmanager
def project_with(files):
    """A throwaway project that holds these bytes, by path."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for name, data in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(data)
        yield Project(root, root / "home", Config(), UserConfig(), {})


def as_saved(text):
    """The same text as three editors would save it."""
    return [text.encode(), text.replace("\n", "\r\n").encode("utf-16"), text.encode("cp1252", errors="replace")]


def fields(data, count):
    """The input as `count` texts, parted by a record separator."""
    return [*data.decode(errors="replace").split("\x1e", count - 1), *[""] * count][:count]


def is_within(part, whole):
    """Whether `whole` is `part` with things inserted."""
    rest = iter(whole)
    return all(each in rest for each in part)


def squeezed(text):
    return "".join(text.split())
