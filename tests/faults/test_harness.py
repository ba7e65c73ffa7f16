"""The fault run's zeros mean something only if each counter can fail, so each is shown a bug that it must catch."""

from decimal import Decimal
from unittest.mock import patch

import pytest

from benchmarks.faults.attempt import ENVIRONMENT, Strike
from benchmarks.faults.audit import DAMAGED, LOST, OVERSPEND, REPEATED
from benchmarks.faults.services import PROVIDERS, Weather
from benchmarks.faults.trial import Trial
from benchmarks.faults.work import CodeWork, QueueWork
from nightdesk.ledger.journal import Journal
from nightdesk.ledger.ledger import DailyCap, Ledger

pytestmark = pytest.mark.slow

KILL_IN_THIRD_CALL = (None, Weather(outage="kill", call=2))
KILL_NEAR_A_WRITE = (Strike("kill", 30, 5), Weather())
FULL_DISK = (Strike("full", 30), Weather())


def forget_unknown_charges():
    reserve = Ledger.reserve
    Ledger.reserve = lambda self, amount, *rest: reserve(self, amount * 0, *rest)


def ignore_the_cap():
    Ledger.caps = lambda self: [DailyCap(Decimal(50), "a cap", "raise it", None)]


def ignore_journalled_replies():
    get = Journal.get
    Journal.get = lambda self, key, kind: None if key.startswith(("call:", "step:plan")) else get(self, key, kind)


def drop_finished_lines():
    from nightdesk.queuefile.edits import edited

    patch(
        "nightdesk.queuefile.file.edited", lambda file, queue, remove, **_: edited(file, queue, remove=remove)
    ).start()


def publish_twice():
    from nightdesk.engine.publish import write_output

    def twice(project, path, content, **options):
        write_output(project, path, content, **options)
        write_output(project, path.with_stem("report-2"), content)

    patch("nightdesk.engine.publish.write_output", twice).start()


def write_in_place():
    def write(path, content):
        path.parent.mkdir(exist_ok=True)
        path.write_text(content)

    patch("nightdesk.code.state_files.write_file", write).start()


@pytest.fixture
def found(tmp_path, monkeypatch, prefect_server, fork_server):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)

    def run(job, faults, sabotage=None, first_cap=None, **options):
        trial = Trial(0, job, tmp_path, tmp_path, prefect_server, sabotage, **options)
        trial.faults, trial.first_cap = faults, first_cap
        print(trial.run().account(verbose=True))
        return {counter: " ".join(findings) for counter, findings in trial.found.items() if findings}, trial.seen

    return run


def test_sound_code_outlasts_each_kind_of_fault(found):
    findings, seen = found(CodeWork, [KILL_IN_THIRD_CALL, FULL_DISK, KILL_NEAR_A_WRITE])
    assert findings == {}
    assert (seen["kills during a call"], seen["full disks"], seen["kills near a write"]) == (1, 1, 1)


def test_a_billed_call_that_the_ledger_forgets_is_overspend(found):
    findings, _ = found(CodeWork, [KILL_IN_THIRD_CALL], forget_unknown_charges)
    assert "but the ledger has" in findings[OVERSPEND]


def test_a_bill_above_the_cap_is_overspend(found):
    findings, _ = found(CodeWork, [], ignore_the_cap, first_cap=Decimal("0.01"))
    assert "under a cap of $0.01" in findings[OVERSPEND]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_journalled_call_that_is_sent_again_is_a_repeat(found, provider):
    findings, _ = found(CodeWork, [KILL_IN_THIRD_CALL], ignore_journalled_replies, provider=provider)
    assert "a journalled plan call was sent again" in findings[REPEATED]


def test_a_line_that_leaves_the_queue_file_is_lost(found):
    findings, _ = found(QueueWork, [], drop_finished_lines)
    assert "is listed 0 times" in findings[LOST]


def test_a_second_report_is_doubled(found):
    findings, _ = found(CodeWork, [], publish_twice)
    assert "2 code reports, not 1" in findings[LOST]


def test_a_file_written_in_place_on_a_full_disk_is_damaged(found):
    findings, _ = found(CodeWork, [(Strike("full", 0, near="open state.json"), Weather())], write_in_place)
    assert "state.json is not whole" in findings[DAMAGED]
