"""Headings are checked like statements, so an edit to one is noticed."""

import pytest

from nightdesk.evidence.claims import Claim
from tests.library.verify.test_verify_and_refresh import change, verdicts
from tests.report.reports import from_file, publish

HEADINGS = ["# What happens?", "## The pool is small", "### Its size"]


@pytest.fixture
def report(root):
    (root / "pool.py").write_text("# The pool\nSIZE = 20\n")
    size = from_file(root, "pool.py", "# The pool\nSIZE = 20")
    claims = [
        Claim(text="It has a limit.", cites=[size.id]),
        Claim(section="The pool is small", kind="heading", text="Its size"),
        Claim(section="The pool is small", text="It holds 20.", cites=[size.id]),
        Claim(section="In <code> & *stars*", kind="excerpt", cites=[size.id]),
    ]
    return publish(root, claims, [size])


@pytest.mark.parametrize("heading", HEADINGS)
def test_an_edited_heading_is_noticed_and_adopted_only_if_it_passes_the_checks(report, cli, heading):
    change(report, heading, f"{heading} at 75")
    assert verdicts(cli) == (1, {"ok": 1, "edited": 1})
    assert heading.lstrip("# ") in cli("verify").out
    [left] = cli("refresh", report, "--json").json()["changes"]["left"]
    assert "the number 75" in left and verdicts(cli)[0] == 1

    change(report, "at 75", "at 20")
    edited = report.read_text()
    assert cli("refresh", report, "--json").json()["kept_edits"] == 1
    assert (report.read_text(), verdicts(cli)) == (edited, (0, {"ok": 1}))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((f"{heading}\n", "") for heading in HEADINGS),
        ("## The pool is small", "## My notes\n\nAsk about it.\n\n## The pool is small"),
        ("## The pool is small", "### **The Pool Is Small**"),
        ("\n", "\r\n"),
    ],
)
def test_deleting_adding_and_restyling_headings_are_not_edits(report, cli, old, new):
    change(report, old, new)
    assert verdicts(cli) == (0, {"ok": 1})
