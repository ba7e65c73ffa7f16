"""What the fault run found, kept as quick tests."""

import errno
from pathlib import Path

import pytest

from nightdesk.errors import SetupError
from nightdesk.storage.database import Database
from nightdesk.storage.leases import Leases
from tests.support.shop import QUESTION, make_shop


def no_space(*_, **__):
    raise SetupError("No space left on device.")


@pytest.fixture
def research(cli, root, model, prefect_server):
    make_shop(root)
    return lambda: cli("code", QUESTION, "--json").json()


def test_a_full_disk_leaves_no_empty_gitignore(project, monkeypatch):
    def only_create(path, _):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full, pytest.raises(SetupError, match="No space left"):
        full.setattr(Path, "write_text", only_create)
        project.state_dir()
    assert list((project.root / ".nightdesk").iterdir()) == []
    assert (project.state_dir() / ".gitignore").read_text() == "*\n"


def test_a_lease_released_while_the_disk_was_full_does_not_block_its_own_process(project, monkeypatch):
    leases = Leases.of(project)
    lease = leases.take("slot")
    with monkeypatch.context() as full:
        full.setattr(Database, "writing", no_space)
        lease.release()
    assert not leases.is_taken("slot")
    with leases.take("slot"):
        assert leases.is_taken("slot")


def test_a_run_that_a_full_disk_stops_says_what_it_spent_and_resumes_for_free(research, model, monkeypatch):
    with monkeypatch.context() as full:
        full.setattr("nightdesk.engine.publish.write_file", no_space)
        full.setattr("nightdesk.flows.investigation.write_file", no_space)
        stopped = research()
    assert (stopped["status"], stopped["cost_usd"]) == ("failed", pytest.approx(float(model.bill)))
    assert (research()["status"], model.repeats()) == ("complete", 0)


def test_a_finished_report_is_not_called_failed_because_the_spend_file_cannot_follow(research, model, monkeypatch):
    monkeypatch.setattr("nightdesk.flows.investigation.sync_spend_file", lambda _: model.calls and no_space())
    assert research()["status"] == "complete"
