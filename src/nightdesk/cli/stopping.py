"""Runs a flow so that Ctrl-C and SIGTERM stop it in the same way: by cancelling it, and waiting while it cleans up."""

import asyncio
import signal
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")


class Terminated(BaseException):
    """SIGTERM came, as from `timeout`, systemd or a cancelled CI job."""


def run_until_stopped(work: Coroutine[Any, Any, Outcome]) -> Outcome:
    """As `asyncio.run`, but raises Terminated after SIGTERM.

    The work runs off the main thread, so that Prefect installs no handler of its own. That one raises wherever the
    program happens to be, which can end the process without a word, or leave it hanging.
    """
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        with asyncio.Runner() as runner, ThreadPoolExecutor(1) as thread:
            loop = runner.get_loop()
            task = loop.create_task(work)
            try:
                signal.signal(signal.SIGTERM, _terminate)
                return thread.submit(loop.run_until_complete, task).result()
            except (KeyboardInterrupt, Terminated):
                signal.signal(signal.SIGINT, signal.SIG_DFL)  # another Ctrl-C does not wait
                loop.call_soon_threadsafe(task.cancel)
                raise
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _terminate(*_: object) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # `timeout` sends it twice
    raise Terminated
