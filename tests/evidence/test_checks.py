import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.evidence.checks import check_claim
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import cite, cite_lines
from nightdesk.evidence.sources import Locator, Passage

PAGE = Locator(kind="web", source="https://example.com/post", content_hash="", title="Notes on 3.11")
CODE = Locator(kind="code", source="db/0001_start.py", content_hash="", start=10, end=13)
PROSE = (
    "The ﬁnal model is “state-of-the-\nart”: it scores 12.5% on 1,200 tasks, in thirteen runs. It was unable to cheat."
)
SOURCE = f"Published 2024-03-07. See https://example.com/data and load_model.\n{PROSE}\nIt cost 900 dollars."
TABLE = "Table 2: accuracy\n| Model | Top-1 | Top-5 |\n| Small | 71.2 | 90.1 |\n| Large | 84.0 | 96.3 |"


def fault(text, passage=PROSE, quote=None, locator=PAGE):
    evidence = cite(Passage(locator=locator, text=passage), quote)
    return check_claim(Claim(text=text, cites=[evidence.id]), {evidence.id: evidence}, lambda _: SOURCE)


@pytest.mark.parametrize(
    ("typed", "quote"),
    [
        ('final model is "state-of-the-art"', "ﬁnal model is “state-of-the-\nart”"),
        ("it  scores\n12.5%", "it scores 12.5%"),
        ("5% on 1,2", "12.5% on 1,200"),
        ("able to cheat", "unable to cheat"),
        ("it scores ... thirteen runs", "it scores 12.5% on 1,200 tasks, in thirteen runs"),
    ],
)
def test_a_quote_is_stored_in_the_sources_own_whole_words(typed, quote):
    assert cite(Passage(locator=PAGE, text=PROSE), typed).quote == quote


@pytest.mark.parametrize(
    "typed", ["it scores 13.5%", "it scores 125%", "thirteen runs ... it scores", "it", " ", "..."]
)
def test_a_changed_or_empty_quote_is_no_evidence(typed):
    assert cite(Passage(locator=PAGE, text=PROSE), typed) is None


def test_code_is_quoted_in_whole_lines_with_their_numbers():
    passage = Passage(locator=CODE, text="def f():\n    if a != b:\n        go()\n    stop()")
    evidence = cite(passage, "a != b: go")
    assert (evidence.quote, evidence.locator.start, evidence.locator.end) == ("    if a != b:\n        go()", 11, 12)
    assert cite_lines(passage, 11, 12) == evidence
    assert cite(passage, "if a == b:") is None


@given(st.text(min_size=1), st.data())
def test_whatever_is_cited_is_verbatim(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    evidence = cite(Passage(locator=PAGE, text=text), text[start : data.draw(st.integers(start, len(text)))])
    assert evidence is None or evidence.quote in text


@given(st.text("abc 12.,\n", min_size=8).filter(lambda text: sum(map(str.isalnum, text)) >= 6))
def test_a_true_quote_is_found_however_it_is_spaced(text):
    assert cite(Passage(locator=PAGE, text=f"x {text} y"), " ".join(text.split()))


@pytest.mark.parametrize(
    "claim",
    [
        "It scores 12.5% on 1200 tasks in 13 runs.",
        "It came out on March 7, 2024, that is 7 Mar 2024 or 2024-03-07.",
        "See https://example.com/data, https://example.com/post and `load_model()`.",
        'It calls itself "the final model is" good, in 3.11.',
    ],
)
def test_true_particulars_pass(claim):
    assert fault(claim) is None


@pytest.mark.parametrize(
    ("claim", "culprit"),
    [
        ("It scores 12.6%.", "12.6"),
        ("It scores 5%.", "5"),
        ("It is for 3.1.", "3.1"),
        ("It cost 900 dollars.", "900"),
        ("It came out in 2023.", "2023"),
        ("It came out on March 8, 2024.", "March 8"),
        ("It came out in April 2024.", "April"),
        ("See https://example.com/dat.", "https://example.com/dat"),
        ("It uses `load`.", "load"),
        ("It uses save_model.", "save_model"),
        ("It uses unload() too.", "unload"),
        ("It sets `load_model(retries=4)`.", "retries"),
        ('It says "we never tried it at all".', "we never tried"),
    ],
)
def test_a_particular_that_is_not_there_is_named(claim, culprit):
    assert culprit in fault(claim)


def test_prose_may_capitalise_a_name_and_ungroup_a_number_but_code_may_not():
    passage = "websocket.send(hashlib.sha256(data))  # 2,000 a second"
    assert fault("It sends 2000 SHA256 digests over a WebSocket.", passage) is None
    assert "WebSocket" in fault("It uses `WebSocket`.", passage)


@pytest.mark.parametrize("margin", ["//", "#", " *", "--", "///"])
def test_a_quotation_may_run_over_the_lines_of_a_comment(margin):
    comment = f"{margin} otherwise the signal\n{margin} will be just ignored"
    assert fault('It says "otherwise the signal will be just ignored".', comment) is None
    assert "quotation" in fault('It says "otherwise the signal will be just obeyed".', comment)


def test_a_status_that_code_gives_by_name_may_be_given_its_number():
    assert fault("It answers 404 Not Found.", "w.WriteHeader(http.StatusNotFound)") is None
    assert fault("It answers 200 OK.", "return HTTPStatus.OK") is None
    assert "302" in fault("It answers 302 Found.", "w.WriteHeader(http.StatusNotFound)")
    assert "403" in fault("It answers 403 Forbidden.", "w.WriteHeader(http.StatusNotFound)")


def test_an_encoding_in_lower_case_is_a_name_and_must_not_contradict_its_passage():
    assert fault("It takes `utf-8` too.", "It takes any utf encoding.") is None
    assert "16" in fault("It takes `utf-16`.", "It takes only utf-8.")


def test_a_bare_status_needs_its_name_in_the_passage():
    assert fault("It answers 404, or else a 405 response.", "raise NotFound() if m else MethodNotAllowed()") is None
    assert "403" in fault("It answers 403.", "raise NotFound()")
    assert "404.5" in fault("It takes 404.5 ms.", "raise NotFound()")
    assert "400" in fault("It allows 400 clients.", "raise BadRequest()")


def test_a_formula_may_be_written_without_its_latex():
    latex = r"We divide by $\sqrt{d_{k}}$, where $d_{k} = d_{\text{model}} / h$."
    assert fault("It divides by the root of `d_k`, which is `d_model / n`.", latex) is None
    assert fault("It grows with `step_num`.", r"$lrate = {step\_num}^{-0.5}$") is None
    assert fault(latex, latex) is None
    assert "d_v" in fault("It divides by `d_v`.", latex)


def test_a_version_may_be_defined_in_parts():
    diff = " #define LIB_MAJOR 0\n-#define LIB_MINOR 10\n+#define LIB_MINOR 11\n #define LIB_PATCH 2"
    assert fault("It went from 0.10.2 to 0.11.2, that is 0.11.", diff) is None
    assert "0.11.10" in fault("It is 0.11.10.", diff)


def test_a_tables_figure_must_be_in_the_cited_row_or_its_header():
    assert fault("In Table 2, Large has a Top-5 of 96.3 and 84%.", TABLE, "Large | 84.0") is None
    assert "90.1" in fault("Large has a Top-5 of 90.1.", TABLE, "Large | 84.0")


def test_digits_in_a_cited_files_name_are_not_a_figure():
    assert fault("`db/0001_start.py` runs it.", "start()", locator=CODE) is None


@given(st.text())
def test_any_text_gets_a_verdict(text):
    assert fault(f"{text} 777.77") is not None


@pytest.mark.parametrize(
    ("claim", "passage"),
    [
        ("Es kostet 1250,50 Euro.", "Der Preis ist 1.250,50 €."),
        ("It costs 1,250.5 euros.", "Le prix est de 1\u202f250,50 €."),
        ("It solves 68%.", "| Ours | 0.68 |"),
        ("It solves 0.68 of them.", "It solves 68 percent."),
        ("It has 1.2 million users, or 1.2M.", "It has 1,200,000 users."),
        ("It has 7 billion weights.", "The 7B model."),
        ("有120万用户。", "It has 1.2 million users."),
        ("The rate is 0.0003, or 3e-4.", "The rate is 3 × 10⁻⁴."),
        ("The mask is 255.", "MASK = 0xFF"),
        ("It waits 0.2 s.", "It waits 200 ms."),
        ("About 12% fail.", "Of those, 12.3% fail."),
        ("It has 25 rows and 100,000 users.", "Twenty-five rows, 1,00,000 users."),
        ("It came in v4.1.", "New in 4.1.0."),
        ("Sie endet am 3. März.", "Frist: 03.03.2024"),
        ("It ends on April 5, 2024.", "Le 5 avril 2024."),
        ("2024年4月5日结束。", "It ends on 4/5/2024."),
        ("It allows any IPv6 address.", 'IPAddr.new("::/0")'),
        ("HTTP/2 differs.", "class HTTP2Connection: pass"),
        ("GPT-4 and ResNet50 do well.", "We try gpt4 and ResNet-50."),
        ("Commits 73f3291d and `1234567` did.", f"commit 73f3291d{'0' * 32}, commit 1234567{'a' * 33}"),
    ],
)
def test_a_number_a_date_or_a_name_matches_in_any_usual_spelling(claim, passage):
    assert fault(claim, passage) is None


@pytest.mark.parametrize(
    ("claim", "passage"),
    [
        ("Es kostet 1250,60 Euro.", "Der Preis ist 1.250,50 €."),
        ("It has 5 users.", "It has 5,000 users."),
        ("It has 5 million users.", "It has 5 billion users."),
        ("It solves 6.8%.", "| Ours | 0.68 |"),
        ("12% fail.", "Of those, 12.3% fail."),
        ("About 15% fail.", "Of those, 12.3% fail."),
        ("It needs Python 3.1.", "It needs Python 3.10."),
        ("It came in v4.2.", "New in 4.1.0."),
        ("Sie endet am 4. März.", "Frist: 03.03.2024"),
        ("It ends on 5 April 2023.", "Begun in 2023, it ends on 5 April 2024."),
        ("It uses SHA-512.", "hashlib.sha256(data)"),
        ("GPT-5 does well.", "We try GPT-4."),
        ("Commit 73f3291e did.", f"commit 73f3291d{'0' * 32}"),
    ],
)
def test_another_spelling_does_not_excuse_another_value(claim, passage):
    assert fault(claim, passage)


def test_a_changelogs_entry_is_read_under_its_own_version():
    changelog = "## 4.2.0 / 2025-01-02\n\n* Fix a leak\n\n## 4.1.0 / 2024-11-18\n* Require Ruby 2.7\n* Add a guard\n"
    entry = cite(Passage(locator=CODE.model_copy(update={"start": 7, "end": 7}), text="* Add a guard"))

    def fault_of(text):
        return check_claim(Claim(text=text, cites=[entry.id]), {entry.id: entry}, lambda _: changelog)

    assert fault_of("The guard was added in 4.1.0.") is None
    assert "4.2.0" in fault_of("The guard was added in 4.2.0.")
