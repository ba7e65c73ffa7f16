import pytest

from nightdesk.errors import InputError
from nightdesk.server.schedules import DeploymentPlan
from nightdesk.settings.project import load_project


def plan_of(root, config="", choice=None):
    (root / "nightdesk.yaml").write_text(config)
    return DeploymentPlan.of(load_project(root), choice)


@pytest.mark.parametrize(
    ("key", "config", "choice", "writers"),
    [
        ("sk-ant-test", "", None, ("claude", "claude")),
        ("", "", None, ("extractive", "claude")),
        ("", "", "extractive", ("extractive", "extractive")),
        ("sk-ant-test", "writer: extractive", None, ("extractive", "extractive")),
        ("", "writer: claude", None, ("claude", "claude")),
    ],
)
def test_deployments_record_a_writer_and_never_auto(root, monkeypatch, key, config, choice, writers):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    plan = plan_of(root, config, choice)
    assert (plan.writer, plan.batch_writer) == writers


def test_schedules_and_their_zone_come_from_the_config(root):
    plan = plan_of(root, "timezone: Asia/Tokyo\nschedules:\n  queue: 30 2 * * *\n  digest: off\n")
    values = plan.values("desk")
    assert (values["queue_cron"], values["queue_active"], values["timezone"]) == ("30 2 * * *", True, "Asia/Tokyo")
    assert not values["digest_active"]
    assert plan.schedules[0].next_run.isoformat().endswith("T02:30:00+09:00")


@pytest.mark.parametrize(
    ("config", "active"),
    [
        ("", {"queue", "papers", "digest"}),
        ("topics: agent memory\nschedules: {refresh: 0 4 * * 0}", {"queue", "papers", "digest", "discover", "refresh"}),
        ("topics: agent memory\nenabled: false", {"queue", "digest"}),
    ],
)
def test_only_schedules_with_something_to_do_are_on(root, config, active):
    assert {schedule.name for schedule in plan_of(root, config).schedules if schedule.cron} == active | {"track"}


@pytest.mark.parametrize("cron", ["nightly", "0 25 * * *", "0 0 1 * * *", "0 0 30 2 *", "02:30", "*/0 * * * *"])
def test_a_bad_schedule_names_its_line(root, cron):
    with pytest.raises(InputError, match=r"nightdesk\.yaml, line 3: `schedules\.queue`"):
        plan_of(root, f"budget: 5\nschedules:\n  queue: '{cron}'\n")


@pytest.mark.parametrize(
    ("config", "code", "cause"), [("schedules: {queue: often}", 2, "cron"), ("writer: claude", 1, "is not set")]
)
def test_up_refuses_before_it_starts_anything(cli, root, home, no_api, config, code, cause):
    (root / "nightdesk.yaml").write_text(config)
    ran = cli("up", "--detach")
    assert (ran.code, cause in ran.err) == (code, True)
    assert not (home / "server").exists()
