"""The two headers that every client of ours handles alike: `User-Agent` and `Retry-After`."""

import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from functools import cache
from importlib.metadata import version

from nightdesk.settings.schema import UserConfig
from nightdesk.text import one_line

PRODUCT = "nightdesk"
"""The name that a site's robots.txt knows us by."""
_LONGEST_PAUSE_SECONDS = 86_400


def user_agent(user: UserConfig) -> str:
    """Our name and version, with the user's contact address if there is one."""
    email = one_line(user.contact_email or "").encode("ascii", "ignore").decode()
    contact = f"; mailto:{email}" if email else ""
    return f"{PRODUCT}/{_version()} (research assistant{contact})"


@cache
def _version() -> str:
    return version("nightdesk")


def retry_after(headers: Mapping[str, str]) -> float:
    """The pause that a reply asks for, as a number or a date, in seconds: 0 if it names none, and at most a day."""
    written = headers.get("retry-after", "").strip()
    try:
        seconds = float(written) if written[:1].isdigit() else parsedate_to_datetime(written).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
    return min(max(seconds, 0), _LONGEST_PAUSE_SECONDS)
