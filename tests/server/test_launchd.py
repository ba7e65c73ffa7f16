import plistlib
import subprocess
from pathlib import Path

AGENT = Path(__file__).parents[2] / "deployments" / "nightdesk.plist"


def test_the_agent_starts_up_for_its_project_with_the_users_keys(tmp_path):
    """launchd is not here, so its command is run by hand, with a stand-in for nightdesk."""
    for folder in (".local/bin", ".config", "Library/Logs"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / ".config/nightdesk.env").write_text("NIGHTDESK_DAILY_BUDGET=2\n")
    (tmp_path / ".local/bin/nightdesk").write_text('#!/bin/sh\nprintf "%s|" "$@" "$NIGHTDESK_DAILY_BUDGET"\n')
    (tmp_path / ".local/bin/nightdesk").chmod(0o755)
    agent = plistlib.loads(AGENT.read_bytes().replace(b"/PATH/TO/PROJECT", b"/My Project"))
    printed = subprocess.check_output(agent["ProgramArguments"], env={"HOME": str(tmp_path)}, text=True)
    assert printed == "-C|/My Project|up|2|"
