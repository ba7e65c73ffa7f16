import time
from email.utils import formatdate

import pytest

from nightdesk.net.headers import retry_after


@pytest.mark.parametrize(
    ("written", "seconds"), [("12", 12), (" 1.5", 1.5), ("", 0), ("soon", 0), ("-3", 0), ("nan", 0), ("1e999", 86_400)]
)
def test_a_pause_is_read_as_seconds(written, seconds):
    assert retry_after({"retry-after": written}) == seconds


def test_a_pause_is_read_as_a_date():
    assert retry_after({"retry-after": formatdate(time.time() + 600, usegmt=True)}) == pytest.approx(600, abs=60)
    assert retry_after({"retry-after": formatdate(0, usegmt=True)}) == 0
