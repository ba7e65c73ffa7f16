"""Real processes, to kill or to race, that spend no time on imports.

They are forked from the fault benchmark's fork server, which has loaded Prefect, the SDKs and nightdesk once.
"""

import json
import multiprocessing.connection
import multiprocessing.forkserver
import os
import signal
import sys
from pkgutil import resolve_name

import pytest

from nightdesk.cli.main import main


class Fork:
    """Calls a function in a new process, with this one's environment. What it prints is kept in `folder`."""

    def __init__(self, folder, function, *arguments):
        self._out, self._err = folder / "out", folder / "err"
        self._out.touch()
        self._err.touch()
        self._process = multiprocessing.get_context("forkserver").Process(
            target=_run, args=(dict(os.environ), self._out, self._err, function, arguments)
        )
        self._process.start()

    @property
    def out(self):
        return self._out.read_text()

    @property
    def err(self):
        return self._err.read_text(errors="replace")

    def is_running(self):
        return self._process.is_alive()

    def wait(self, seconds=280):
        """The exit code, which is minus the signal if one ended it."""
        self._process.join(seconds)
        assert not self.is_running(), f"still running after {seconds} s:\n{self.err}"
        return self._process.exitcode

    def json(self):
        """What it printed, once it has ended."""
        self.wait()
        return json.loads(self.out)

    def kill(self):
        """Returns once it has died. Any thread may call this, even while another waits."""
        self._process.kill()
        multiprocessing.connection.wait([self._process.sentinel])


def _run(environment, out, err, function, arguments):
    os.environ.clear()
    os.environ.update(environment)
    sys.stdout, sys.stderr = out.open("a", buffering=1), err.open("a", buffering=1)
    function(*arguments)


def nightdesk(root, *arguments):
    main(["-C", str(root), *arguments])


def nightdesk_dying(point, root, *arguments):
    """Runs the command, which kills itself at a `point` such as `nightdesk.cli.research show before`."""
    where, name, when = point.split()
    owner = resolve_name(where)
    original = getattr(owner, name)

    def fatal(*args, **kwargs):
        if when == "after":
            original(*args, **kwargs)
        os.kill(os.getpid(), signal.SIGKILL)

    setattr(owner, name, fatal)
    nightdesk(root, *arguments)


@pytest.fixture(scope="session")
def fork_server(prefect_server):
    """Started before any test's own variables are set, so that it holds none of them."""
    from benchmarks.faults.attempt import ENVIRONMENT  # it says what to preload, and does not load on Windows

    with pytest.MonkeyPatch.context() as patched:
        patched.setenv("PYTHONPATH", ENVIRONMENT["PYTHONPATH"])
        multiprocessing.forkserver.ensure_running()


@pytest.fixture
def fork(fork_server, tmp_path_factory):
    """`fork(nightdesk, root, "queue", "run")` starts a `Fork`, which does not outlast the test."""
    started = []

    def start(function, *arguments):
        started.append(Fork(tmp_path_factory.mktemp("fork"), function, *arguments))
        return started[-1]

    yield start
    for each in started:
        each.kill()
        print(each.out, each.err)
