"""What can go wrong, sorted by what should happen next. A message gives the cause and the fix."""

from collections.abc import Sequence

from nightdesk.secrets import scrub


class NightdeskError(Exception):
    """A failure that the user can act on. Its text holds no key, so it is safe to log and store."""

    exit_code = 1

    def __init__(self, message: str) -> None:
        super().__init__(scrub(message))


class InputError(NightdeskError):
    """Bad usage, or a file that cannot be understood."""

    exit_code = 2


class SetupError(NightdeskError):
    """A fault that would hit every item, such as a bad key. A batch stops and leaves its items waiting."""


class TransientError(NightdeskError):
    """A timeout, a 5xx or the like: the only kind of error that a task retries."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Throttled(TransientError):
    """A service asks us to slow down. If it keeps doing so, the work is deferred rather than failed."""


class Unreachable(TransientError):
    """A service that every item needs does not answer. If it stays so, that is a SetupError."""


class Deferred(NightdeskError):
    """The work cannot go on now. The same command takes it up later."""

    exit_code = 3


class OverBudget(Deferred):
    """A daily cap has no room for this work, though it may have for something cheaper."""


class CapReached(NightdeskError):
    """An investigation's own cap or time limit leaves no room for this call. It writes what it has."""


class BadReply(NightdeskError):
    """The model answered, but uselessly. `retry_keys` are the journal keys that a resumed run asks anew."""

    def __init__(self, message: str, retry_keys: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.retry_keys = list(retry_keys)


class PromptTooLong(BadReply):
    """The model's context cannot hold the request."""
