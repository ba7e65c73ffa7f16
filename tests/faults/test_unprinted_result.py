import subprocess
import sys

import pytest

from tests.queue.test_run import DYING
from tests.support.shop import QUESTION, make_shop


@pytest.mark.slow
def test_a_command_killed_before_printing_gives_its_report_when_asked_again(cli, root, model, prefect_server):
    make_shop(root)
    killed = [sys.executable, "-c", DYING, "nightdesk.cli.research", "show", "before", "-C", root, "code", QUESTION]
    assert subprocess.run(killed).returncode == -9
    bill = model.bill
    first = cli("code", QUESTION, "--json").json()
    assert (root / first["report"]).is_file()
    assert model.bill == bill
    assert cli("code", QUESTION, "--json").json()["id"] != first["id"]
