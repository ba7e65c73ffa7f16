"""For tests that run real commands and servers."""

import os
import time

IMPOSTORS = ("tasks.py", "arxiv.py", "flows/__init__.py", "blocks.py", "prefect.py", "anthropic.py", "uvicorn.py")


def wait_for(condition, seconds=180, pause=0.2):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s: {condition.__code__}"
        time.sleep(pause)
    return value


def fresh_environment(home, **more):
    """A user's environment on a machine where neither nightdesk nor Prefect has run."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    return inherited | {"NIGHTDESK_HOME": str(home), "PREFECT_HOME": f"{home}-prefect"} | more


def plant_impostors(root):
    """Modules named like ours and our libraries'. Returns the file that appears if one of them is imported."""
    imported = root.parent / f"{root.name}-imported"
    for name in IMPOSTORS:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(f"open({str(imported)!r}, 'a').write({name!r})\n")
    return imported
