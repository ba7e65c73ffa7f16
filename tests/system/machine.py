"""A user's machine: an installed nightdesk, a project, and every outside service on loopback."""

import json
import os
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import psutil

from nightdesk.server.api import Api
from nightdesk.server.worker import Worker
from tests.support.model import ModelServer
from tests.support.processes import fresh_environment, wait_for
from tests.support.scholar import Scholar
from tests.support.web import Web

NO_SCHEDULES = "schedules: {queue: off, papers: off, digest: off, discover: off, track: off}\n"
SOURCES = {
    "shop/routing.py": '''"""Routing of requests to handlers."""

ROUTES = {}


def add_route(path, handler):
    """Register the handler that routing picks for this path."""
    ROUTES[path] = handler


def route(request):
    """Routing looks the request's path up, and calls its handler."""
    return ROUTES[request.path](request)
''',
    "shop/retries.py": '''def retry(call, attempts=3):
    """Retries repeat a failed call until its attempts are used up."""
    for attempt in range(attempts):
        if result := call(attempt):
            return result
''',
    "auth/token.py": '''class Token:
    """A signed credential that expires, issued at login."""

    def expired(self, clock):
        return clock.now() > self.expiry
''',
    "lexer/token.py": '''class Token:
    """One lexeme of the grammar, with its column."""

    def matches(self, keyword):
        return self.lexeme == keyword
''',
}


def write_sources(root):
    for name, text in SOURCES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@dataclass
class Services:
    model: ModelServer
    web: Web
    scholar: Scholar

    @property
    def variables(self):
        return self.model.variables | self.web.variables("tavily") | self.web.variables() | self.scholar.environment

    @contextmanager
    def holding(self, step):
        """Leaves the model's calls of one step unanswered and unbilled, as if cut off. Yields those that are held."""
        held, released = [], threading.Event()

        def hold(call):
            if call.step == step:
                held.append(call)
                released.wait()
                raise ConnectionAbortedError

        self.model.override = hold
        try:
            yield held
        finally:
            self.model.override = lambda call: None
            released.set()


@contextmanager
def services():
    with ExitStack() as stack:
        yield Services(*(stack.enter_context(double()) for double in (ModelServer, Web, Scholar)))


class Machine:
    def __init__(self, programs, home, root, services, **variables):
        self.programs, self.home, self.root, self.services = programs, home, root, services
        path = f"{programs}{os.pathsep}{os.environ['PATH']}"
        variables = services.variables | {"PATH": path, "PREFECT_WORKER_QUERY_SECONDS": "1"} | variables
        self.environment = fresh_environment(home, **variables)

    def start(self, *command, cwd=None, **variables):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            list(map(str, command)), cwd=cwd or self.root, env=self.environment | variables, **pipes
        )

    def run(self, *command, code=0, **options):
        process = self.start(*command, **options)
        out, err = process.communicate()
        assert process.returncode == code, f"{command}\n{out}{err}\n{self.worker_log()[-6000:]}"
        return out

    def nightdesk(self, *arguments, **options):
        return json.loads(self.run("nightdesk", "--json", *arguments, **options))

    def up(self, *flags):
        """Runs `nightdesk up`, and points the plain `prefect` command and `ask` at it."""
        self.facts = self.nightdesk("up", "--detach", *flags)
        self.environment |= self.nightdesk("env")
        self.api = Api(self.environment)
        self.name = self.facts["deployments"][0].partition("/")[2]
        return self.facts

    def down(self):
        return self.nightdesk("down", "--all")

    def report_on(self, question):
        [report] = [each["report"] for each in self.nightdesk("reports") if each["question"] == question]
        return (self.root / report).read_text()

    @property
    def worker(self):
        return Worker.of(self.home, self.root).daemon

    def worker_log(self):
        return self.worker.log_path.read_text() if self.worker.log_path.exists() else ""

    def ask(self, method, path, body=None):
        """A request to the Prefect API."""
        with self.api.client(timeout=120) as http:
            response = http.request(method, path, json=body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def deployment(self, flow):
        return self.ask("GET", f"/deployments/name/{flow}/{self.name}")

    def deployments(self):
        """This project's. The server may have another's too."""
        return self.ask("POST", "/deployments/filter", {"deployments": {"name": {"any_": [self.name]}}})

    def watch(self, flow, code=0, **parameters):
        """`prefect deployment run --watch`. Returns the finished run."""
        flags = ["--params", json.dumps(parameters), "--watch", "--watch-interval", 1, "--watch-timeout", 300]
        self.run("prefect", "deployment", "run", f"{flow}/{self.name}", *flags, code=code, cwd=self.home)
        return max((run for run in self.runs(flow) if not run["auto_scheduled"]), key=lambda run: run["created"])

    def submit(self, flow, **parameters):
        path = f"/deployments/{self.deployment(flow)['id']}/create_flow_run"
        return self.ask("POST", path, {"parameters": parameters})["id"]

    def complete(self, flow, **parameters):
        """Runs a deployment to its end. It is quicker than `watch`, which has to start Prefect's command."""
        run_id = self.submit(flow, **parameters)
        self.reaches(run_id, "Completed")
        return run_id

    def runs(self, flow):
        return self.ask("POST", "/flow_runs/filter", {"deployments": {"id": {"any_": [self.deployment(flow)["id"]]}}})

    def state(self, run_id):
        return self.ask("GET", f"/flow_runs/{run_id}")["state"]

    def reaches(self, run_id, name):
        """Waits for a state, and fails at once on another that is final."""
        ends = (name, "Completed", "Partial", "Failed", "Crashed", "Cancelled")
        state = wait_for(lambda: (now := self.state(run_id))["name"] in ends and now, 400, pause=0.5)
        assert state["name"] == name, f"{state}\n{self.worker_log()[-6000:]}"
        return state

    def process_of(self, run_id):
        return psutil.Process(int(wait_for(lambda: self.ask("GET", f"/flow_runs/{run_id}")["infrastructure_pid"])))
