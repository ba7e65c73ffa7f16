import pytest

from nightdesk.errors import InputError
from nightdesk.room.runs import RunOrder, Runs
from tests.support.processes import wait_for


@pytest.fixture
def runs(root, home):
    return Runs(home / "runs", root)


def ended(runs, run_id):
    return wait_for(lambda: (run := runs.get(run_id)).status != "running" and run, pause=0.05)


def test_a_second_click_joins_the_run_and_cancel_ends_it(runs):
    order = RunOrder(title="Status", arguments=["queue", "status"])
    run_id = runs.start(order)
    assert runs.start(order) == run_id
    runs.cancel(runs.get(run_id))
    assert ended(runs, run_id).status == "cancelled"
    assert ended(runs, runs.start(runs.get(run_id).order)).status == "complete"


def test_a_refused_command_fails_with_its_reason_and_outlasts_the_room(runs, root, home):
    run_id = runs.start(RunOrder(title="Bad", arguments=["queue", "add", "--quick", "--deep", "Why?"]))
    ended(runs, run_id)
    run = Runs(home / "runs", root).get(run_id)
    assert run.status == "failed"
    assert run.result["message"] == "Give only one of --quick, --standard and --deep."


def test_a_quick_command_gives_its_error(runs):
    with pytest.raises(InputError, match="No such command"):
        runs.call("dance")


def test_an_id_is_never_a_path(runs):
    assert runs.get("../runs") is None
