"""The checks of `nightdesk doctor`. One that raises is a failure, and the others still run."""

import asyncio
import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from nightdesk.errors import Deferred, InputError, NightdeskError, SetupError, Throttled
from nightdesk.ledger.ledger import Ledger
from nightdesk.llm.prices import price_of
from nightdesk.money import dollars
from nightdesk.net.proxies import describe_proxies
from nightdesk.net.search import SearXNG, search_service
from nightdesk.papers.services.indexes import describe_fault
from nightdesk.papers.services.probes import paper_service_probes
from nightdesk.queuefile.file import read_queue, require_budget
from nightdesk.secrets import scrub
from nightdesk.server.api import USE_LOCAL_SERVER, Api
from nightdesk.server.connect import own_api, reach_api
from nightdesk.server.local import LocalServer
from nightdesk.server.schedules import DeploymentPlan
from nightdesk.server.slots import check_slots
from nightdesk.server.worker import Worker
from nightdesk.settings.project import Project
from nightdesk.storage.leases import Leases
from nightdesk.text import count

Status = Literal["ok", "warn", "fail"]
Verdict = tuple[Status, str]


@dataclass(frozen=True)
class Diagnosis:
    name: str
    status: Status
    message: str


def diagnose(load_project: Callable[[], Project], *, repair: bool = False, online: bool = False) -> list[Diagnosis]:
    try:
        project = load_project()
    except NightdeskError as error:
        return [Diagnosis("settings", "fail", f"{error} The other checks need the settings.")]
    checks: dict[str, Callable[[Project], Verdict]] = {
        "settings": _settings,
        "folders": _folders,
        "keys": _keys,
        "prices": _prices,
        "queue": _queue,
        "ledger": _ledger,
        "git": _git,
        "proxy": _proxy,
        "search": partial(_search, online=online),
        "server": _server,
        "worker": _worker,
        "slots": partial(_slots, repair=repair),
    }
    if online:
        checks["models"] = _models
        for name, probe in paper_service_probes(project).items():
            checks[name] = partial(_paper_service, name=name, probe=probe)
    return [_run(name, check, project) for name, check in checks.items()]


def _run(name: str, check: Callable[[Project], Verdict], project: Project) -> Diagnosis:
    try:
        status, message = check(project)
    except (NightdeskError, OSError, subprocess.SubprocessError) as error:
        status, message = "fail", str(error)
    return Diagnosis(name, status, scrub(message))


def _settings(project: Project) -> Verdict:
    plan = DeploymentPlan.of(project)
    return "ok", f"Project {project.root}, writer {project.config.writer}, schedules in {plan.timezone}."


def _folders(project: Project) -> Verdict:
    for folder in (project.root, project.home):
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise SetupError(f"{folder} is not a folder that can be written. Check the path and its permissions.")
        if (free := shutil.disk_usage(nearest).free // 2**20) < 200:
            return "warn", f"Only {free} MB are free for {folder}."
    return "ok", f"The project and the home, {project.home}, can be written."


def _keys(project: Project) -> Verdict:
    for name, key in project.keys.items():
        if not (key.isascii() and key.isprintable()) or " " in key:
            raise SetupError(f"{name} holds characters that no key has. Copy it again.")
    states = [f"{name} is set" for name in project.keys]
    missing = project.missing_key() if project.config.writer != "extractive" else None
    if missing:
        project.pick_writer()  # which raises, with the fix, if the settings ask for a model
        listed = ", ".join([f"{missing} is not set", *states])
        return "warn", f"{listed}. Single questions use the extractive writer; batches need --writer extractive."
    return "ok", f"{', '.join(states) or 'No key is set, and none is needed'}.{_model_hosts(project)}"


def _model_hosts(project: Project) -> str:
    if project.config.writer == "extractive":
        return ""
    models = project.config.lead_model, project.config.reader_model
    hosts = {urlsplit(project.endpoint(model).settings.base_url or "").hostname or "its cloud" for model in models}
    return f" Model calls go to {' and '.join(sorted(hosts))}."


def _models(project: Project) -> Verdict:
    if project.config.writer == "extractive":
        return "ok", "The extractive writer calls no model."
    if missing := project.missing_key():
        return "warn", f"Not tried, because {missing} is not set."
    from nightdesk.llm.access import check_access  # the SDKs are slow to import

    problems = check_access(project)
    if any(problems.values()):
        raise SetupError(" ".join(dict.fromkeys(filter(None, problems.values()))))
    return "ok", f"Answered at no cost: {', '.join(problems)}."


def _paper_service(project: Project, *, name: str, probe: Callable[[], None]) -> Verdict:
    try:
        probe()
    except NightdeskError as error:
        is_needed = name == "arXiv" and not isinstance(error, Throttled | Deferred)
        return "fail" if is_needed else "warn", describe_fault(name, error, project)
    return "ok", "It answers."


def _proxy(project: Project) -> Verdict:
    proxies = describe_proxies()
    return "ok", f"Requests go through {proxies}." if proxies else "None is set."


def _prices(project: Project) -> Verdict:
    if project.config.writer == "extractive":
        return "ok", "The extractive writer calls no model."
    prices = {
        model: price_of(model, project.user) for model in (project.config.lead_model, project.config.reader_model)
    }
    listed = "; ".join(
        f"{model} {dollars(each.input)} in, {dollars(each.output)} out" for model, each in prices.items()
    )
    return "ok", f"Per million tokens: {listed}."


def _queue(project: Project) -> Verdict:
    if not project.queue_path.exists():
        return "ok", "There is no queue file yet. `nightdesk init` creates one."
    require_budget(project)
    queue = read_queue(project)
    waiting = f"{count(len(queue.items()), 'question')} waiting"
    if queue.warnings:
        return "warn", f"{waiting}, and {count(len(queue.warnings), 'warning')}. `nightdesk queue status` shows where."
    return "ok", f"{waiting}."


def _ledger(project: Project) -> Verdict:
    ledger = Ledger(project)
    with ledger.database.writing():
        pass
    spent = f"{ledger.database.location}: {dollars(ledger.spend().spent)} spent today"
    try:
        left = ledger.left()
    except InputError:  # the queue's check names the line
        return "warn", f"{spent}. Nothing more is spent until the budget can be read."
    return "ok" if left else "warn", f"{spent}, {dollars(left)} left."


def _git(project: Project) -> Verdict:
    if not shutil.which("git"):
        if project.config.commit:
            raise SetupError("git is not installed, and `commit` is on. Install git, or turn that off.")
        return "warn", "git is not installed, so code is read as a plain folder, without its history."
    inside = _ask_git(project.root, "rev-parse", "--is-inside-work-tree")
    if inside.returncode:
        if (project.root / ".git").exists():
            first_line = inside.stderr.strip().partition("\n")[0]
            raise SetupError(f"git cannot read the repository: {first_line}")
        return "ok", "The project is a plain folder, not a git repository."
    has_env_keys = (project.root / ".env").is_file() and b"_API_KEY" in (project.root / ".env").read_bytes()
    if has_env_keys and _ask_git(project.root, "check-ignore", "-q", ".env").returncode:
        return "warn", ".env holds a key, and git does not ignore it. Add it to .gitignore, and keep it out of commits."
    return "ok", "The project is a git repository."


def _ask_git(root: Path, *arguments: str) -> "subprocess.CompletedProcess[str]":
    command = ["git", "-c", "core.fsmonitor=false", *arguments]  # a repository's own config may name a program there
    return subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace", timeout=30)


def _search(project: Project, *, online: bool) -> Verdict:
    if sources := project.config.sources:
        return "ok", f"Web research reads the {count(len(sources), 'source')} in the settings, with no search."
    service = search_service(project)
    if online or isinstance(service, SearXNG):  # which is the user's own
        try:
            return "ok", asyncio.run(service.probe())
        except (Throttled, Deferred) as error:
            return "warn", str(error)
    if service.price:
        return "ok", f"{service.name}, at {dollars(service.price)} a search. `doctor --online` tries its key."
    return "warn", f"Only {service.name}, which is often throttled. Set NIGHTDESK_SEARXNG_URL or TAVILY_API_KEY."


def _api_in_use(project: Project) -> Api | None:
    local = LocalServer(project.home)
    return own_api(project.home) or (local.api() if local.daemon.process() else None)


def _server(project: Project) -> Verdict:
    api = _api_in_use(project)
    if api is None:
        return "ok", "The local Prefect server is not running. The first command that needs it starts it."
    if api.is_cloud:
        reach_api(project.home)
        return "warn", f"Questions and reports are stored in Prefect Cloud, from {api.origin}. {USE_LOCAL_SERVER}"
    if api.origin:
        return "ok", f"The Prefect API at {reach_api(project.home).url}, from {api.origin}, answers."
    if problem := api.problem():
        raise SetupError(f"The local Prefect server {problem}. Unless it is just starting, run `nightdesk down --all`.")
    return "ok", f"The local Prefect server answers at {api.ui_url}."


def _worker(project: Project) -> Verdict:
    worker = Worker.of(project.home, project.root)
    if worker.daemon.process():
        return "ok", f"The worker is running. Its log is {worker.daemon.log_path}."
    if worker.orders() and not worker.daemon.was_stopped():
        return (
            "warn",
            "The worker ended without `nightdesk down`, as at a reboot. No schedule runs until `nightdesk up`.",
        )
    return "ok", "No worker is running, so no schedule runs here. `nightdesk up` starts one."


def _slots(project: Project, *, repair: bool) -> Verdict:
    api = _api_in_use(project)
    if api is None or api.problem():
        return "ok", "Not checked, because no server answers."
    return "ok", check_slots(api, Leases.of(project), repair=repair)
