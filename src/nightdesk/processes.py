"""How to start a process that outlives the terminal, and that Ctrl-C there does not reach."""

import subprocess
import sys
from typing import Any

DETACHED: dict[str, Any]
"""Keyword arguments for `subprocess.Popen` and `subprocess.run`."""

if sys.platform == "win32":
    DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
else:
    DETACHED = {"start_new_session": True}
