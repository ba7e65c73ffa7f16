"""`nightdesk up`, `down` and `env`."""

import logging
import os
import re
import shlex
import shutil
import signal
import sys
import sysconfig
import time
from dataclasses import asdict
from typing import get_args

import click

from nightdesk.cli.output import columns, common_options, current_project, current_root, show
from nightdesk.errors import SetupError
from nightdesk.ledger.ledger import Ledger
from nightdesk.money import dollars
from nightdesk.room.process import RoomProcess
from nightdesk.server.api import Api
from nightdesk.server.connect import own_api, reach_api, use, variables
from nightdesk.server.local import LocalServer
from nightdesk.server.schedules import DeploymentPlan, Schedule
from nightdesk.server.worker import Worker
from nightdesk.settings.places import home_dir
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterChoice
from nightdesk.text import count

log = logging.getLogger(__name__)

_LOG_RECORD = re.compile(r"\d\d:\d\d:\d\d\.\d+ \| ")


@click.command()
@click.option("--detach", "-d", is_flag=True, help="Return once all is up, and leave it running.")
@click.option("--writer", type=click.Choice(get_args(WriterChoice)), help="The writer that the deployments record.")
@common_options
def up(detach: bool, writer: WriterChoice | None) -> None:
    """Start the server, a worker and the reading room, and register the project's deployments and schedules.

    Run it again after changing the schedules, the time zone or the writer.
    """
    import asyncio

    project = current_project()
    plan = DeploymentPlan.of(project, writer)
    _check_writer(project, plan)
    Ledger(project).caps()  # a bad budget line or ledger should stop us before anything is started
    server, worker = LocalServer(project.home), Worker.of(project.home, project.root)
    server_was_running = server.daemon.process() is not None
    use(api := reach_api(project.home))
    from nightdesk.deployments.register import register

    log.info("Registering the deployments.")
    name, deployments = asyncio.run(register(project, plan))
    if not worker.start(project.root, name, api):
        log.info("The worker was running already. To give it other keys or variables, run `nightdesk down` first.")
    room = RoomProcess.of(project.home, project.root)
    room_is_ours = room.ensure(project.root)
    _show_status(current_project(), plan, api, deployments, worker, detach)  # now under the Budget block's policy
    if detach:
        return
    try:
        interrupted = _follow(worker) == signal.SIGINT
    finally:
        worker.daemon.stop()
        if room_is_ours:
            room.daemon.stop()
        if not server_was_running and not Worker.running(project.home):
            server.stop()
    log.info("Stopped.")
    click.get_current_context().exit(130 if interrupted else 0)


def _check_writer(project: Project, plan: DeploymentPlan) -> None:
    if plan.writer == "claude":
        project.pick_writer("claude")
    elif plan.batch_writer == "claude":
        log.warning(
            "%s is not set. Single questions will use the extractive writer, and the queue and the papers will fail "
            "without using anything up. Set the key and run this again, or pass --writer extractive.",
            project.missing_key(),
        )


def _show_status(
    project: Project, plan: DeploymentPlan, api: Api, deployments: list[str], worker: Worker, detach: bool
) -> None:
    cap = min(Ledger(project).caps(), key=lambda cap: cap.amount)
    room = RoomProcess.of(project.home, project.root)
    data = {
        "status": "up",
        "room": room.address(),
        "ui": api.ui_url,
        "api": api.url,
        "deployments": deployments,
        "writer": plan.writer,
        "batch_writer": plan.batch_writer,
        "timezone": plan.timezone,
        "schedules": [
            asdict(each) | {"next_run": each.next_run and each.next_run.isoformat()} for each in plan.schedules
        ],
        "max_daily_cost_usd": cap.amount,
        "log": worker.daemon.log_path,
    }
    facts = [
        ("Reading room", _how_to_enter(room)),
        ("Prefect UI", api.ui_url),
        ("Log in", _how_to_log_in(api)),
        ("Writer", _describe_writer(project, plan)),
        ("A day costs", f"at most {dollars(cap.amount)} ({cap.name})"),
        ("Worker's log", worker.daemon.log_path),
    ]
    example = f"prefect deployment run {shlex.quote(deployments[0])} -p question='How does routing work?' --watch"
    paragraphs = [
        f"nightdesk is up for {project.root}.\n{_indented(columns(facts))}",
        f"Schedules ({plan.timezone})\n{_indented(columns([_schedule_row(each) for each in plan.schedules]))}",
        "Deployments\n" + _indented("\n".join(deployments)),
        "Start one in the UI, or with\n" + _indented(f'eval "$(nightdesk env)"\n{example}'),
        f"Stop with {'`nightdesk down`' if detach else 'Ctrl-C'}.",
    ]
    show(data, "\n\n".join(paragraphs))


def _describe_writer(project: Project, plan: DeploymentPlan) -> str:
    if plan.writer == "claude":
        return f"model ({project.config.lead_model})"
    return plan.writer if plan.writer == plan.batch_writer else f"{plan.writer}; batches wait for a key"


def _indented(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.splitlines())


def _how_to_enter(room: RoomProcess) -> str:
    if sys.stdout.isatty():
        return room.address()
    return f"{room.address(sign_in=False)} (`nightdesk open` signs you in)"


def _how_to_log_in(api: Api) -> str:
    if api.origin:
        return f"as usual: it is your own server, from {api.origin}"
    # Output that goes elsewhere than a terminal ends up in logs.
    return api.login if sys.stdout.isatty() else "with the PREFECT_API_AUTH_STRING that `nightdesk env` prints"


def _schedule_row(schedule: Schedule) -> tuple[str, str, str]:
    if schedule.cron and schedule.next_run:
        return schedule.name, schedule.cron, f"next {schedule.next_run:%a %Y-%m-%d %H:%M}"
    return schedule.name, "off", schedule.off_because


def _follow(worker: Worker) -> int | None:
    """Pass the worker's log on, without its tracebacks, until we are told to stop. Returns the signal, if one did."""
    received: list[int] = []
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and (name == "SIGINT" or signal.getsignal(signal.Signals[name]) != signal.SIG_IGN):
            signal.signal(signal.Signals[name], lambda number, _: received.append(number))
    with worker.daemon.log_path.open(encoding="utf-8", errors="replace") as file:
        file.seek(0, os.SEEK_END)
        while not received:
            time.sleep(0.5)
            if file.tell() > os.fstat(file.fileno()).st_size:
                file.seek(0)
            for line in filter(_LOG_RECORD.match, file.read().splitlines()):
                log.info("%s", line)
            if not worker.daemon.process():
                if worker.daemon.was_stopped():
                    return None
                raise SetupError(f"The worker died: {worker.daemon.last_log_line()}. Run `nightdesk up` again.")
    return received[0]


@click.command()
@click.option("--all", "everything", is_flag=True, help="Stop every project's, not only this one's.")
@common_options
def down(everything: bool) -> None:
    """Stop the project's worker and reading room, and the local server unless another project's worker needs it."""
    home, root = home_dir(), current_root()  # not the project: broken settings must not stop this
    workers = Worker.running(home) if everything else [Worker.of(home, root)]
    stopped = [worker.orders().get("project") for worker in workers if worker.daemon.stop()]
    rooms = RoomProcess.all_under(home) if everything else [RoomProcess.of(home, root)]
    rooms_stopped = sum(room.daemon.stop() for room in rooms)
    server = LocalServer(home)
    api = server.api()
    others = [each.orders()["project"] for each in Worker.running(home) if api and each.orders().get("api") == api.url]
    server_stopped = not others and server.stop()
    lines = [f"Stopped the worker of {project}." for project in stopped]
    if rooms_stopped:
        lines.append(f"Stopped {count(rooms_stopped, 'reading room')}.")
    if server_stopped:
        lines.append("Stopped the local Prefect server.")
    elif others:
        lines.append(
            f"The local Prefect server stays up for {count(len(others), 'other project')}: {', '.join(others)}. "
            "`nightdesk down --all` stops everything."
        )
    data = {"status": "down", "workers_stopped": stopped, "server_stopped": server_stopped, "still_up": others}
    show(data | {"rooms_stopped": rooms_stopped}, "\n".join(lines) or "Nothing was running.")


@click.command()
@click.option(
    "--shell",
    type=click.Choice(["sh", "powershell"], case_sensitive=False),
    default="sh",
    help="For PowerShell: nightdesk env --shell powershell | Invoke-Expression",
)
@common_options
def env(shell: str) -> None:
    """Print the exports that point the plain `prefect` command at nightdesk's server: eval "$(nightdesk env)"."""
    own = own_api(home_dir())
    # The user's own login stays where they keep it.
    exports = variables(Api({"PREFECT_API_URL": own.url}, own.origin) if own else reach_api(home_dir()))
    if not shutil.which("prefect"):  # as after `pipx install`
        exports["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    show(exports, "\n".join(_export(shell, name, value) for name, value in exports.items()))


def _export(shell: str, name: str, value: str) -> str:
    if shell == "powershell":
        quoted = re.sub("['‘’‚‛]", r"\g<0>\g<0>", value)  # it takes each of these for a quote, unless doubled
        return f"$env:{name} = '{quoted}'"
    return f"export {name}={shlex.quote(value)}"
