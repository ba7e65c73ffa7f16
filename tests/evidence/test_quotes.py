from nightdesk.evidence.quotes import cite
from nightdesk.evidence.sources import Locator, Passage


def test_a_quote_too_short_to_tell_is_taken_only_as_a_whole_passage():
    locator = Locator(kind="code", source="VERSION", content_hash="0", start=1, end=1)
    assert cite(Passage(locator=locator, text="4.2.1"), "4.2.1").quote == "4.2.1"
    assert cite(Passage(locator=locator, text="since 4.2.1"), "4.2.1") is None
