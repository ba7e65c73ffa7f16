"""Imported once by the process that attempts are forked from, so that none of them pays for imports."""

import gc
import pkgutil
import threading
from contextlib import suppress
from importlib import import_module

import pydantic

import nightdesk

_LAZY = (
    "prefect.main",
    "anthropic.resources",
    "openai.resources",
    "arxiv",
    "trafilatura",
    "sqlalchemy.dialects.sqlite",
    "sqlalchemy.dialects.postgresql",
    f"{__package__}.attempt",
)


def _models(base):
    for model in base.__subclasses__():
        yield model
        yield from _models(model)


for name in _LAZY:
    import_module(name)
for module in pkgutil.walk_packages(nightdesk.__path__, "nightdesk."):
    if not any(part in module.name for part in ("__main__", "deployments", "mcp")):
        import_module(module.name)
for model in set(_models(pydantic.BaseModel)):
    if model.__module__.startswith(("prefect.", "nightdesk.")):
        with suppress(pydantic.PydanticUserError):  # it is then built on first use
            model.model_rebuild(raise_errors=False)
# Task runs reach Prefect's UI as events. No counter reads them, and storing them doubles a trial's cost.
import_module("prefect.events.utilities").should_emit_events = lambda: False
assert threading.active_count() == 1, "a fork would leave the other threads' locks held"
gc.freeze()
