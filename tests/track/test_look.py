"""What counts as a change with no model. The sources are real files, and no Prefect server is needed."""

import pytest

from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.document import Document, PaperBlock
from nightdesk.papers.metadata.paper import Paper
from tests.support.loopback import Response
from tests.support.tracker import Tracker
from tests.support.web import page

QUESTION = "How long are customer logs retained?"
POLICY = """\
# Data policy

Customer logs are retained for 90 days. The canteen closes at 3.

Last updated 3 March 2026

## Invoices

Invoices are archived for 10 years.
"""


def quotes(changes):
    return [tuple(side and side.text for side in (change.before, change.after)) for change in changes]


@pytest.fixture
def policy(root):
    (root / "docs").mkdir()
    (root / "docs" / "policy.md").write_text(POLICY)
    tracker = Tracker(root, question=QUESTION, sources=["docs"])

    def edit(old="", new="", file="policy.md"):
        path = root / "docs" / file
        path.write_text(path.read_text().replace(old, new) if old else new)
        return quotes(tracker.changes())

    return edit


@pytest.mark.parametrize(
    "now",
    [
        "Customer logs are retained for 30 days.",
        "Customer logs are retained for 90 weeks.",
        "Customer logs are retained for at most 90 days.",
        "Customer logs are not retained for 90 days.",
        "Customer logs are retained indefinitely.",
        "Customer logs are retained.",
        "We now keep logs for two weeks.",
    ],
)
def test_a_changed_answer_is_reported_once_with_before_and_after(policy, now):
    was = "Customer logs are retained for 90 days."
    assert policy(was, now) == [(was, now)]
    assert policy("10 years", "7 years") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("3 March", "9 April"),
        ("closes at 3", "closes at 4"),
        ("10 years", "7 years"),
        ("logs are retained for 90 days. ", "logs are\nretained for **90 days**.\n\n- "),
        ("Customer logs are retained for 90 days.", "We keep customer logs for ninety days."),
        ("# Data policy\n", "# Data policy\n\nWelcome to our new site.\n"),
    ],
)
def test_layout_date_stamps_wording_and_other_text_are_no_change(policy, old, new):
    assert policy(old, new) == []


def test_a_change_after_a_rewording_is_still_seen(policy):
    assert policy("Customer logs are retained", "We keep customer logs") == []
    assert policy("90", "45") == [("We keep customer logs for 90 days.", "We keep customer logs for 45 days.")]


def test_a_removed_answer_is_a_change(policy):
    was = "Customer logs are retained for 90 days."
    assert policy(was, "") == [(was, None)]


def test_a_new_source_is_a_change_only_if_it_answers_differently(policy):
    assert policy(new="Customer logs are retained for 90 days, as ever.", file="faq.md") == []
    assert policy(new="Customers like our new logo.", file="news.md") == []
    ((before, after),) = policy(new="From May, customer logs are retained for 14 days.", file="notice.md")
    assert "90 days" in before
    assert "14 days" in after


def test_a_renamed_file_is_no_change(root):
    (root / "docs").mkdir()
    (root / "docs" / "policy.md").write_text(POLICY)
    tracker = Tracker(root, question=QUESTION, sources=["docs"])
    (root / "docs" / "policy.md").rename(root / "docs" / "data.md")
    assert tracker.changes() == []


def test_news_beside_a_quote_that_stands_is_a_change(root):
    (root / "a.md").write_text("The latest release is 2.0.\n")
    tracker = Tracker(root, question="What is the latest release?", sources=["a.md"])
    (root / "a.md").write_text("2.0 is withdrawn.\n\nThe latest release is 2.0.\n")
    assert quotes(tracker.changes()) == [("The latest release is 2.0.", "2.0 is withdrawn.")]


def test_a_page_that_is_down_is_named_and_its_change_is_seen_when_it_is_back(root, web):
    web.pages = {"/policy": page("Policy", "Customer logs are retained for 90 days.")}
    tracker = Tracker(root, question=QUESTION, sources=[f"{web.url}/policy"])
    web.pages = {"/policy": Response(status=503)}
    assert tracker.changes() == []
    assert tracker.found.unreachable == {f"{web.url}/policy": "HTTP 503"}
    web.pages = {"/policy": page("Policy", "Customer logs are retained for 30 days.")}
    assert len(tracker.changes()) == 1


def test_code_changes_with_its_values_and_not_with_its_comments_or_format(root):
    code = 'def session_lifetime():\n    # How long it lasts.\n    return make_lifetime("session", days=31)\n'
    (root / "app.py").write_text(code)
    tracker = Tracker(root, question="What is the session lifetime?", job="code")
    code = "import os\n\n\n" + code.replace("How long it", "The time that a session").replace('"', "'")
    (root / "app.py").write_text(code.replace("('session', days=31)", "(\n        'session',\n        days=31,\n    )"))
    assert tracker.changes() == []
    (root / "app.py").write_text(code.replace("31", "7"))
    changes = tracker.changes()
    assert any("days=7" in change.after.text for change in changes if change.after)


def test_a_newly_held_paper_is_a_change_if_it_answers_differently(root, project):
    def hold(name, text):
        held.keep(
            project, Document(paper=Paper(title=name), source=name, blocks=[PaperBlock(text=text)], coverage="pdf")
        )

    hold("Heron", "Our collector reduces the median pause time to 12 ms on the web trace.")
    tracker = Tracker(root, question="What median pause time does the collector reach?", job="papers")
    hold("Loaf", "Sourdough bread needs a long time to rise in a cool kitchen.")
    assert tracker.changes() == []
    hold("Egret", "A newer collector brings the median pause time down to 4 ms on that trace.")
    ((before, after),) = quotes(tracker.changes())
    assert ("12 ms" in before, "4 ms" in after) == (True, True)
