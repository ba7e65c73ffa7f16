import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightdesk.code.corpus import CodeCorpus
from nightdesk.code.extractive.writer import write_brief
from nightdesk.code.history.changes import change_named
from nightdesk.code.request import infer_style
from nightdesk.evidence.checks import check_claims
from tests.code.repositories import LIMITS, SHOP, committed, git, with_history, write


def checked_brief(root, question, diff=None):
    """A brief, every statement of which passes the checks."""
    home = root.parent / "home"
    corpus = CodeCorpus(root, home, change=diff and change_named(CodeCorpus(root, home).history, diff))
    brief = write_brief([corpus], question, infer_style(question))
    claims = dict(enumerate(brief.claims))
    assert check_claims(claims, brief.evidence, lambda locator: asyncio.run(corpus.full_text(locator))) == {}
    return brief


def excerpts(brief):
    return [brief.evidence[claim.cites[0]].quote for claim in brief.claims if claim.kind == "excerpt"]


def said(brief, section):
    return [claim.text for claim in brief.claims if claim.section == section and claim.kind != "excerpt"]


def test_it_opens_with_the_whole_definition_that_answers_and_then_says_how_it_connects(root):
    brief = checked_brief(write(root, SHOP), "How are discounts applied?")
    assert brief.claims[0].text == "`apply_discount`: Lower a total by one discount."
    assert excerpts(brief)[0] == (root / "shop/discounts.py").read_text().split("\n\n\n")[-1].rstrip()
    assert "`check_out` calls `apply_discount`." in said(brief, "How they connect")
    assert brief.shortfalls == []


def test_a_long_function_is_shown_where_it_matches_and_no_block_is_cut(root):
    filler = "".join(f"    step_{number}();\n" for number in range(70))
    block = "    if (overdue) {\n        charge(penalty);\n" + "        note();\n" * 30 + "    }\n"
    brief = checked_brief(write(root, {"a.c": f"void bill() {{\n{filler}{block}{filler}}}\n"}), "overdue penalty")
    assert brief.claims[0].text == "Part of `bill`."
    assert block.rstrip() in excerpts(brief)[0]
    assert excerpts(brief)[0].count("\n") < 70


def test_what_a_change_would_affect_is_its_users_and_tests(root):
    brief = checked_brief(write(root, SHOP), "What would be affected if I changed the signature of round_cents?")
    assert said(brief, "What uses it") == ["`apply_discount` calls `round_cents`."]
    assert said(brief, "Tests that cover it") == [
        "`test_a_tenth_off` may reach `round_cents` through `apply_discount`."
    ]
    assert brief.shortfalls == []


POSTAGE = "FREE_FROM = 50\nOTHER = 1\n\n\ndef postage(total):\n    return 0 if total >= FREE_FROM else 5\n"


def test_the_constants_that_a_shown_function_uses_are_shown_too(root):
    brief = checked_brief(write(root, SHOP | {"post.py": POSTAGE}), "How is postage charged?")
    constants = [brief.evidence[each.cites[0]].quote for each in brief.claims if each.section.startswith("Constants")]
    assert constants == ["FREE_FROM = 50"]


def test_it_says_when_no_test_covers_what_would_change(root):
    brief = checked_brief(write(root, SHOP | {"post.py": POSTAGE}), "What would be affected if I changed `postage`?")
    assert said(brief, "Tests that cover it") == ["No test was found that calls `postage` or one of its callers."]


def test_how_to_do_something_gets_the_documentation_too(root):
    guide = "# Adding a discount\n\n" + "Some advice.\n\n" * 20 + "Subclass it, and write `amount`."
    assert excerpts(checked_brief(write(root, SHOP | {"GUIDE.md": guide}), "How do I add a discount?"))[1] == guide


def test_an_uncertain_call_is_marked(root):
    brief = checked_brief(write(root, SHOP), "What would be affected if I changed PercentDiscount.amount?")
    (claim,) = [claim for claim in brief.claims if claim.section == "What uses it"]
    assert (claim.text, claim.inference) == ("`apply_discount` may call `PercentDiscount.amount`.", True)


def test_a_language_that_is_not_parsed_is_still_quoted(root):
    write(root, {"refund.lua": "function refund(order)\n  order.reverse()\nend\n"})
    assert "order.reverse" in excerpts(checked_brief(root, "How do refunds work?"))[0]


@pytest.mark.parametrize(
    "question",
    [
        "How does the zeppelin cart fly?",
        "Where is apply_coupon?",
        "How does it work?",
        "What does the last commit change?",
    ],
)
def test_a_question_that_the_repository_cannot_answer_gets_no_brief_and_a_reason(root, question):
    brief = checked_brief(write(root, SHOP), question)
    assert brief.claims == []
    assert brief.shortfalls


@pytest.mark.parametrize(
    ("comment", "question"),
    [
        ("注文の合計金額を計算する", "合計金額はどのように計算されますか？"),
        ("Berechnet die Steuer für eine Rechnung", "Wie wird die Steuer für die Rechnung berechnet?"),
    ],
)
def test_a_question_in_another_language_is_answered_from_comments_in_it(root, comment, question):
    brief = checked_brief(write(root, SHOP | {"tax.py": f"# {comment}\ndef tax(): ..."}), question)
    assert ("def tax" in excerpts(brief)[0], brief.shortfalls) == (True, [])


def test_a_question_about_a_function_that_it_writes_as_code_may_use_a_word_that_the_code_does_not(root):
    brief = checked_brief(write(root, SHOP), "How does `apply_discount` decide the total?")
    assert ("def apply_discount" in excerpts(brief)[0], brief.shortfalls) == (True, [])


SPOOL = {
    "spool.py": 'def drain(jobs):\n    """Prints the jobs in order."""\n    return jobs\n',
    "ink.py": "def Refill(tank):\n    return tank.level\n",
}


@pytest.mark.parametrize(
    ("question", "is_complete"),
    [
        ("How does drain order leftover stragglers?", True),
        ("When is Refill given a spare tank?", True),
        ("Which leftover stragglers drain in order?", False),
    ],
)
def test_a_plain_word_counts_as_a_name_only_where_a_name_would_stand(root, question, is_complete):
    assert (checked_brief(write(root, SPOOL), question).shortfalls == []) is is_complete


def test_an_accessor_is_not_raised_for_being_used(root):
    code = (
        "class Till:\n    def clock(self):\n        return self.now\n\n"
        '    def refund(self, card):\n        """Pays a refund to the card."""\n        self.log(self.clock())\n\n'
        "    def refund_cash(self):\n        self.log(self.clock())\n\n"
        "    def refund_gift(self):\n        self.log(self.clock())\n"
    )
    brief = checked_brief(write(root, {"till.py": code}), "How does the till pay a refund to a card?")
    assert all("def refund" in excerpt for excerpt in excerpts(brief)[:3])


def test_a_half_answered_question_is_partial(root):
    brief = checked_brief(write(root, SHOP), "How are shipping labels for the carrier encrypted and archived?")
    assert "shipping_label" in excerpts(brief)[0]
    assert "“encrypted”, “archived”" in brief.shortfalls[0]


@pytest.mark.parametrize("question", ["Why was MAX_RETRIES added?", "When did we start to limit retry tries?"])
def test_why_and_when_get_the_commit_that_says_so(root, question):
    assert "A dead server kept the till waiting" in excerpts(checked_brief(with_history(root), question))[0]


def test_why_something_was_removed_gets_the_commit_that_removed_it(root):
    committed(with_history(root), {"limits.py": "pass\n"}, "Leave retries to the proxy")
    assert "Leave retries to the proxy" in excerpts(checked_brief(root, "Why was `may_retry` removed?"))[0]


def test_with_no_history_why_gets_the_code_and_is_partial(root):
    brief = checked_brief(write(root, LIMITS), "Why was MAX_RETRIES added?")
    assert "MAX_RETRIES" in excerpts(brief)[0]
    assert "has no history" in brief.shortfalls[0]


def test_the_last_commit_is_shown(root):
    shown = excerpts(checked_brief(with_history(root), "What does the last commit change?"))
    assert "Allow five retries" in shown[0]
    assert "+MAX_RETRIES = 5" in shown[-1]


def test_a_change_is_described_with_what_it_could_break(root):
    committed(root, SHOP)
    discounts = (root / "shop/discounts.py").read_text().replace("(total, discount)", "(total, discount, day)")
    shipping = (root / "shop/shipping.py").read_text().replace("upper", "title")
    write(root, {"shop/discounts.py": discounts, "shop/money.py": "\n", "shop/shipping.py": shipping})
    brief = checked_brief(root, "What does this change do?", "HEAD")
    assert said(brief, "") == [
        "In `shop/discounts.py`, it changes the signature of `apply_discount`.",
        "In `shop/money.py`, it removes `round_cents`.",
        "In `shop/shipping.py`, it changes `shipping_label`.",
    ]
    assert said(brief, "What could break") == [
        "`round_cents` is gone, but its name is still used.",
        "The signature of `apply_discount` changed, but not these lines that use it: `check_out`, `test_a_tenth_off`.",
        "No test was found that calls `shipping_label` or one of its callers.",
    ]
    assert said(brief, "Tests that cover it") == ["`test_a_tenth_off` calls `apply_discount`."]


def test_a_change_to_a_binary_file_alone_says_so(root):
    committed(with_history(root), {"logo.png": b"\0"})
    assert "logo.png (added) was not read" in checked_brief(root, "What changed?", "HEAD~1..HEAD").shortfalls[0]


FRAGMENTS = [
    *("class Cart(Cart):", "def cart(", "    '''Cart::", '"""', "    raise CartError(", "# cart must, because é", ")"),
    *("    cart()", "@cart", "from . import cart", "/** cart", "function cart() {", "}", "", "cart = " + "x" * 2_100),
]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25), st.sampled_from(["py", "ts", "go", "rb", "c", "txt"]))
def test_whatever_the_source_every_quote_is_its_exact_lines(tmp_path_factory, lines, suffix):
    root = tmp_path_factory.mktemp("any")
    (root / f"cart.{suffix}").write_text("\n".join(lines), encoding="utf-8")
    brief = write_brief([CodeCorpus(root, root.parent / "home")], "How do I add a cart?", "cookbook")
    for evidence in brief.evidence.values():
        assert evidence.quote == "\n".join(lines[evidence.locator.start - 1 : evidence.locator.end])


def test_a_bad_revision_and_a_change_to_several_repositories_are_refused_at_once(cli, root, tmp_path):
    with_history(root)
    ran = cli("code", "--diff", "nope")
    assert (ran.code, "There is no revision nope" in ran.err) == (2, True)
    assert "Give --repo once" in cli("code", "--diff", "HEAD", "--repo", root, "--repo", tmp_path).err


@pytest.mark.slow
def test_a_brief_on_two_repositories_is_published_and_verifies(cli, root, tmp_path, prefect_server):
    bank = write(tmp_path / "bank", {"fees.py": "def apply_discount(fee):\n    return fee / 2\n"})
    write(root, SHOP)
    result = cli(
        "code", "How are discounts applied?", "--repo", root, "--repo", bank, "--tier", "medium", "--json"
    ).json()
    assert (result["status"], result["claims"]["removed"], result["extra"]["tier"]) == ("complete", 0, "medium")
    report = (root / result["report"]).read_text()
    assert "shop/discounts.py#L" in report
    assert "bank/fees.py:1-2" in report
    checked = cli("verify", "--json").json()
    assert checked["ok"] == checked["checked"]


@pytest.mark.slow
@pytest.mark.parametrize("asked", [["Why was MAX_RETRIES added?"], ["--diff", "v1.0"]])
def test_a_brief_on_the_history_is_published_and_verifies(cli, root, prefect_server, asked):
    result = cli("code", *asked, "--repo", with_history(root / "till"), "--json").json()
    assert (result["status"], result["claims"]["removed"]) == ("complete", 0)
    assert "+MAX_RETRIES = 5" in (root / result["report"]).read_text()
    git(root / "till", "gc", "-q")
    checked = cli("verify", "--json").json()
    assert checked["ok"] == checked["checked"]


@pytest.mark.slow
def test_no_evidence_names_the_words_that_are_missing(cli, root, prefect_server):
    write(root, SHOP)
    result = cli("code", "How do zeppelins drop their ballast?", "--json").json()
    assert (result["status"], result["report"]) == ("no_evidence", None)
    assert "“zeppelins”" in result["message"]
