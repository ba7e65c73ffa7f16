"""The one layer of retries: a Prefect task that tries again after a passing fault, and after nothing else."""

import asyncio
import functools
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.runtime import task_run

from nightdesk.errors import Deferred, NightdeskError, SetupError, Throttled, TransientError, Unreachable
from nightdesk.settings.places import home_dir
from nightdesk.settings.project import load_user_config

log = logging.getLogger(__name__)
P = ParamSpec("P")
R = TypeVar("R")

RETRIES = 4


def retrying_task(
    name: str, run_name: str | None = None
) -> Callable[[Callable[P, Awaitable[R]]], Callable[P, Awaitable[R]]]:
    """Makes an async function a task. Once its retries are spent, throttling is Deferred and silence a SetupError.

    Prefect's cache is off: the journal replays whatever was paid for.
    """

    def decorate(function: Callable[P, Awaitable[R]]) -> Callable[P, Awaitable[R]]:
        @functools.wraps(function)
        async def attempt(*args: P.args, **kwargs: P.kwargs) -> R:
            try:
                return await function(*args, **kwargs)
            except TransientError as fault:
                raise await _after_waiting(fault) from None
            except NightdeskError:
                raise
            except Exception as error:
                raise scrubbed(error) from None

        made: Callable[P, Coroutine[Any, Any, R]] = task(
            name=name,
            task_run_name=run_name or name,
            retries=RETRIES,
            retry_condition_fn=_is_passing,
            cache_policy=NO_CACHE,
            persist_result=False,
        )(attempt)
        return made

    return decorate


def scrubbed(error: Exception) -> NightdeskError:
    """A bug's error without any key in its text, since Prefect stores that text."""
    return NightdeskError(f"{type(error).__name__}: {error}").with_traceback(error.__traceback__)


async def _after_waiting(fault: TransientError) -> NightdeskError:
    """The wait is here because a task's own delays are fixed before the service can name one."""
    attempts = int(task_run.run_count)
    if attempts > RETRIES:
        if isinstance(fault, Throttled):
            return Deferred(str(fault))
        return SetupError(str(fault)) if isinstance(fault, Unreachable) else fault
    wait = max(fault.retry_after, load_user_config(home_dir()).retry_seconds * 2 ** (attempts - 1))
    log.info("%s Retrying in %.0f s.", str(fault).removesuffix(" Try again later."), wait)
    await asyncio.sleep(wait)
    return fault


def _is_passing(_: Task[..., Any], __: TaskRun, state: State[Any]) -> bool:
    return isinstance(state.data, TransientError)
