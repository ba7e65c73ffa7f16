import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("qu", ["queue"]), ("queue a", ["add", "archive"]), ("code --style c", ["context", "cookbook"])],
)
def test_tab_completes_in_bash(typed, offered):
    script = f"""
        eval "$(nightdesk completion bash)"
        COMP_WORDS=(nightdesk {typed}) COMP_CWORD={len(typed.split())}
        _nightdesk_completion nightdesk
        echo "${{COMPREPLY[@]}}"
    """
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    completed = subprocess.run(["bash", "-c", script], env=environment, capture_output=True, text=True, check=True)
    assert sorted(completed.stdout.split()) == offered
