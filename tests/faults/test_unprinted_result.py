import pytest

from tests.support.forks import nightdesk_dying
from tests.support.shop import QUESTION, make_shop


@pytest.mark.slow
def test_a_command_killed_before_printing_gives_its_report_when_asked_again(cli, fork, root, model):
    make_shop(root)
    assert fork(nightdesk_dying, "nightdesk.cli.research show before", root, "code", QUESTION).wait() == -9
    bill = model.bill
    first = cli("code", QUESTION, "--json").json()
    assert (root / first["report"]).is_file()
    assert model.bill == bill
    assert cli("code", QUESTION, "--json").json()["id"] != first["id"]


def test_ctrl_c_while_the_result_is_printed_does_not_pay_again(research, cli, model, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr("nightdesk.cli.research.show", interrupt)
        assert cli("code", QUESTION).code == 130
    bill = model.bill
    first = research()
    assert first.report and model.bill == bill
    assert research().result["id"] != first.result["id"]
