import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.code.extractive.writer import write_brief
from nightdesk.code.index.index import CodeIndex
from nightdesk.code.index.repository import Repository
from nightdesk.report.template import load_template
from tests.code.repositories import SHOP, write

STYLES = ("understanding", "cookbook", "context")


def brief_on(root, question, style):
    return CodeIndex(Repository(root), root.parent / "home").use(lambda index: write_brief(index, question, style))


@pytest.fixture
def brief(root):
    """The text of each section: its notes, and the code of its excerpts."""
    write(root, SHOP)

    def text(note):
        return note.evidence[0].quote if note.kind == "excerpt" else note.text

    def run(question, style):
        return {name: "\n".join(map(text, notes)) for name, notes in brief_on(root, question, style).sections.items()}

    return run


@pytest.mark.parametrize("style", STYLES)
def test_a_brief_has_the_sections_of_its_template(brief, style):
    assert list(brief("discounts", style)) == [section.heading for section in load_template(f"code_{style}").sections]


def test_understanding_follows_the_calls_and_gives_the_authors_reasons(brief):
    sections = brief("How are discounts applied?", "understanding")
    assert sections["Summary"].startswith("`apply_discount`: Lower a total by one discount.")
    assert "check_out -> apply_discount: calls" in sections["Architecture"]
    assert "amount = discount.amount(total)" in sections["Components"]
    assert "`check_out` calls `apply_discount`" in sections["Data Flow"]
    assert "because rounding each step would drift" in sections["Decisions"]
    assert "`decimal.Decimal`" in sections["Dependencies"]
    assert "Discounts that lower an order's total." in sections["File Map"]
    assert "shipping" not in "".join(sections.values())


def test_context_maps_what_a_change_would_touch(brief):
    sections = brief("What would be affected if I changed apply_discount?", "context")
    assert "`shop/checkout.py` | Uses `apply_discount` in `check_out`." in sections["Affected Areas"]
    assert "under `if amount > total * MAX_DISCOUNT`: `raise ValueError(" in sections["Constraints"]
    assert "`shop/money.py`: `round_cents`" in sections["Upstream Dependencies"]
    assert "`test_a_tenth_off`" in sections["Tests"]
    assert "`MAX_DISCOUNT = 0.5`: No discount may take more" in sections["Configuration"]


def test_context_says_when_no_test_names_the_code(brief):
    sections = brief("What would be affected if I changed shipping_label?", "context")
    assert "No test was found that names `shipping_label`" in sections["Open Questions"]


def test_a_cookbook_finds_the_class_to_extend_and_a_subclass_to_copy(brief):
    sections = brief("How do I add a new discount?", "cookbook")
    assert sections["Quick Start"].startswith("Extend `Discount`.")
    assert "Implement what it leaves open: `amount`." in sections["Steps"]
    assert "class PercentDiscount(Discount):" in sections["Steps"]
    assert "def test_a_tenth_off():" in sections["Testing"]


def test_a_cookbook_finds_peers_in_a_folder_and_where_they_are_exported(brief, root):
    names = ("blur", "crop", "tint")
    write(root, {f"src/filters/{name}.ts": f"/** A filter. */\nexport function {name}() {{}}" for name in names})
    write(root, {"src/index.ts": "".join(f"export {{ {name} }} from './filters/{name}';\n" for name in names)})
    assert brief("How do I add a filter?", "cookbook")["Files to Modify"].split("\n") == [
        "A new file in `src/filters` | Yours, modelled on `blur`.",
        "`src/index.ts` | Name yours beside `blur`.",
    ]


def test_a_cookbook_shows_how_a_function_is_called(brief):
    assert "return round_cents(decimal" in brief("How do I round cents?", "cookbook")["Steps"]


@pytest.mark.parametrize("style", STYLES)
def test_a_language_that_is_not_parsed_is_still_quoted(brief, root, style):
    write(root, {"refund.rb": "def refund(order)\n  order.reverse\nend\n"})
    assert "order.reverse" in next(iter(brief("How do refunds work?", style).values()))


@pytest.mark.parametrize("question", ["How does the zeppelin cart fly?", "Where is apply_coupon?", "How does it work?"])
def test_a_question_that_the_repository_has_no_answer_to_gets_no_notes(brief, question):
    assert brief(question, "understanding") == {}


FRAGMENTS = [
    *("class Cart(Cart):", "def cart(", "    '''Cart::", '"""', "    raise CartError(", "# cart must, because é", ")"),
    *("    cart()", "@cart", "from . import cart", "/** cart", "function cart() {", "}", "", "cart = " + "x" * 2_100),
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25), st.sampled_from(["py", "ts", "go"]), st.sampled_from(STYLES))
def test_whatever_the_source_every_quote_is_its_exact_lines(tmp_path_factory, lines, suffix, style):
    root = tmp_path_factory.mktemp("any")
    (root / f"cart.{suffix}").write_text("\n".join(lines), encoding="utf-8")
    for notes in brief_on(root, "How do I add a cart?", style).sections.values():
        for evidence in (each for note in notes for each in note.evidence):
            assert evidence.quote == "\n".join(lines[evidence.locator.start - 1 : evidence.locator.end])


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_every_claim_of_a_brief_passes_the_checks(cli, root, prefect_server, style):
    write(root, SHOP)
    result = cli("code", "How do I add a discount?", "--style", style, "--json").json()
    assert (result["status"], result["claims"]["removed"]) == ("complete", 0)
    assert "shop/discounts.py#L" in (root / result["report"]).read_text()


@pytest.mark.slow
def test_no_evidence_names_the_words_that_are_missing(cli, root, prefect_server):
    write(root, SHOP)
    result = cli("code", "How do zeppelins get a discount?", "--json").json()
    assert (result["status"], result["report"]) == ("no_evidence", None)
    assert "“zeppelins”" in result["message"]
