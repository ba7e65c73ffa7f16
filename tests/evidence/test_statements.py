"""Searches, calculations and reasoning: what is true stays, and what is invented does not, however it is marked."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.evidence.calculations import BadCalculation, work_out
from nightdesk.evidence.checks import check_claims
from nightdesk.evidence.claims import Calculation, Claim
from nightdesk.evidence.doubts import doubt
from nightdesk.evidence.quotes import cite_search
from nightdesk.evidence.sources import Search
from tests.report.reports import quoted

QUESTION = "On 8 cores, how long do 10,000 URLs take at 50 ms each?"
SOURCE = "The pool keeps 20 connections open. Lantern scores 71.2 and ARC scores 60.3. Write to https://example.org/us."
POOL = quoted("The pool keeps 20 connections open for the next request.", None)
SCORES = quoted("Lantern scores 71.2 and ARC scores 60.3.", None)
NO_DEL = cite_search(Search(corpus="code", pattern=r"\b__del__\b", scope="*.py", count=0))
CUT = cite_search(Search(corpus="code", pattern="finally", scope="*.py", count=200, cut_short=True))
EVIDENCE = {each.id: each for each in (POOL, SCORES, NO_DEL, CUT)}


def faults(*claims):
    return check_claims(dict(enumerate(claims)), EVIDENCE, lambda _: SOURCE, QUESTION)


def worked(text, *sums, **fields):
    pairs = (each.split(" = ") for each in sums)
    return Claim(text=text, calculations=[Calculation(expression=a, result=b) for a, b in pairs], **fields)


@pytest.mark.parametrize(
    "claim",
    [
        Claim(text="With 10,000 URLs the pool still keeps 20 connections.", cites=[POOL.id]),
        worked("Parsing takes 10,000 × 50 ms = 500 s.", "10000 * 0.05 = 500"),
        worked("That is about 63 s, or 160 URLs a second.", "10,000 × 50 / 1000 / 8 = 62.5", "10000 / 62.5 = 160"),
        worked("Lantern leads by +10.9 points, or 18%.", "71.2 - 60.3 = 10.9", "10.9 / 60.3 = 18%", cites=[SCORES.id]),
        worked("The bodies take 1 GB.", "10000 * 100 / 1000000 = 1", assumptions=["100 KB a page"]),
        worked("It takes 0.1 MB.", "1024 * 100 / 1000000 = 0.1", assumptions=["1024 rows", "100 bytes a row"]),
        worked("It takes 0.01 MB.", "10000 / 10**6 = 0.01"),
        worked("It takes 0.00000001 TB.", "10000 / 10**12 = 0.00000001"),
        Claim(text="Bound it with `asyncio.Semaphore` in a new PoolGuard class.", cites=[POOL.id], inference=True),
        Claim(text="Start with 64 workers.", inference=True, assumptions=["64 workers"]),
        Claim(text="There is no `__del__`.", cites=[NO_DEL.id]),
        Claim(kind="sketch", text='for _ in range(64):  # 64 at once\n    get("https://example.com/a")'),
        Claim(text="The pool keeps `https://a.test:8443/b` and `http://www.example.com` open.", cites=[POOL.id]),
        Claim(text='Try `GET /users/42/posts` or `find("/users/7")`.', inference=True),
        Claim(text="The client sees 503 Service Unavailable.", inference=True),
        worked("The root is 100.", "10000 ** 0.5 = 100"),
        worked("Its weight is 0.73.", "exp(8 / 8) / (exp(8 / 8) + 1) = 0.73"),
        worked("That is 864,000,000 a day.", "24 * 60 * 60 = 86400", "10000 * 86400 = 864000000"),
        worked("A MiB has 1,048,576 bytes.", "1024 * 1024 = 1048576"),
        Claim(text="Send `text/plain; charset=utf-8`.", inference=True),
        Claim(kind="sketch", text='proxy = "http://my-proxy:8080"'),
        Claim(text="It tries `https://hostname`, and then `all://hostname`.", inference=True),
        Claim(text="A 504 response points to a proxy.", inference=True),
        Claim(text="**3. It keeps 20 open.**", cites=[POOL.id]),
        Claim(kind="heading", text="Step 2: keep 20 open"),
    ],
)
def test_what_is_true_or_openly_assumed_is_kept(claim):
    assert faults(claim) == {}


def test_a_fact_may_name_what_the_reports_own_code_defines():
    fact = Claim(text="`my_pool` keeps its connections open.", cites=[POOL.id])
    assert "the name `my_pool`" in faults(fact)[0]
    assert faults(fact, Claim(kind="sketch", text="my_pool = Pool()")) == {}


def test_a_fact_may_hold_names_that_it_declares_as_examples_but_no_figure_or_address():
    def fact(text, *examples):
        return Claim(text=text, cites=[POOL.id], examples=list(examples))

    assert "the name `users`" in faults(fact("`/users/me` keeps its connection."))[0]
    assert faults(fact("`/users/me` keeps its connection.", "/users/me")) == {}
    assert "the number 45" in faults(fact("It keeps `size=45` open.", "size=45"))[0]
    assert "the URL" in faults(fact("It keeps https://invented.io/a open.", "https://invented.io/a"))[0]


def test_reasoning_may_use_a_figure_from_the_passage_round_any_of_the_reports_quotes():
    narrow = quoted("The pool keeps 35 connections. It closes the rest.", "It closes the rest.")
    claims = {0: Claim(text="It closes the rest.", cites=[narrow.id]), 1: Claim(text="So use 35.", inference=True)}
    assert check_claims(claims, {narrow.id: narrow}, lambda _: "") == {}


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        (worked("It takes 400 s.", "10000 * 0.05 = 400"), "is 500, not 400"),
        (worked("It takes 900 s.", "10000 * 0.05 = 500"), "the number 900"),
        (worked("It takes 450 s.", "10000 * 0.045 = 450"), "the input 0.045"),
        (worked("It keeps 32.", "20 + 12 = 32", cites=[POOL.id]), "the input 12"),
        (worked("It keeps 84.", "12 * 7 = 84"), "the input"),
        (worked("It takes 0.1 MB.", "1024 * 100 / 1000000 = 0.1"), "the input"),
        (worked("It is 1000.", "1000000000 / 1000000 = 1000"), "the input"),
        (worked("Lantern trails.", "60.3 - 71.2 = 10.9", cites=[SCORES.id]), "is -10.9"),
        (Claim(text="It is 37% faster.", inference=True), "the number 37"),
        (Claim(text="It is faster since 2019.", inference=True), "the date 2019"),
        (Claim(text="Read https://example.org/more.", inference=True), "the URL"),
        (Claim(text="Fetch `https://example.com.invented.io/a`.", inference=True), "the URL"),
        (Claim(text="Set `timeout=42`.", inference=True), "the number 42"),
        (Claim(text="The client sees 502 Service Unavailable.", inference=True), "the number 502"),
        (Claim(text="It answers 404 Not Found.", cites=[POOL.id]), "the number 404"),
        (Claim(text='The docs say "never share a pool".', inference=True), "the quotation"),
        (Claim(text="Be careful.", inference=True, assumptions=["see www.example.net/x"]), "the URL"),
        (Claim(text="It keeps 45 open.", cites=[POOL.id], assumptions=["45"]), "cannot rest on an assumption"),
        (Claim(kind="sketch", text="go()  # 37% faster"), "the number 37"),
        (Claim(kind="sketch", text='get("https://api.invented.io/v1")'), "the URL"),
        (Claim(kind="sketch", text='get("https://me:pw@invented.io/v1")'), "the URL"),
        (Claim(kind="heading", text="Why it is 37% faster"), "the number 37"),
        (Claim(text="There is no `__del__`.", cites=[POOL.id]), "cite a search"),
        (Claim(text="It is in no `finally`.", cites=[CUT.id]), "cut short"),
        (Claim(text="It is kept [e0000000]."), "e0000000"),
        (Claim(text="It is kept."), "cites no evidence"),
    ],
)
def test_what_is_invented_fails_with_a_reason(claim, reason):
    assert reason in faults(claim)[0]


def test_the_answer_may_give_a_result_that_is_worked_out_below_but_falls_with_it():
    answer = Claim(text="Expect about 63 s.", inference=True)
    per_core, total = worked("Per core.", "500 / 8 = 62.5"), worked("In all.", "10000 * 0.05 = 500")
    assert faults(answer, per_core, total) == {}
    reasons = faults(answer, per_core, total.model_copy(update={"text": "In all, 777 s."}))
    assert "777" in reasons[2] and all("rests on another statement" in reasons[number] for number in (0, 1))


@pytest.mark.parametrize(("id", "other"), [("2501.11120", "2501.1112"), ("10.1145/3442188.34", "10.1145/3442188.35")])
def test_a_statement_may_name_its_paper_by_its_id_but_no_other(id, other):
    paper = quoted("Models describe their own behaviour.", None, kind="paper", source=id)
    claims = {n: Claim(text=f"{name} reports that models do.", cites=[paper.id]) for n, name in enumerate((id, other))}
    assert check_claims(claims, {paper.id: paper}, lambda _: paper.quote).keys() == {1}


def test_a_sum_may_take_and_give_figures_that_look_like_versions():
    table = quoted("Ours scores 3.30, and theirs 2.20.", None)
    claim = worked("Ours leads by 1.10.", "3.30 - 2.20 = 1.10", cites=[table.id])
    assert check_claims({0: claim}, {table.id: table}, lambda _: table.quote) == {}


def test_a_fact_may_name_what_the_report_quotes_elsewhere():
    key, call = quoted("class PoolKey: host", None), quoted("urlopen(pool_timeout)", None, source="https://a.test/")
    evidence = {key.id: key, call.id: call}
    absent = Claim(text="`PoolKey` has no `pool_timeout`.", cites=[key.id])
    assert check_claims({0: absent}, evidence, lambda _: "").keys() == {0}
    assert check_claims({0: absent, 1: Claim(text="It waits.", cites=[call.id])}, evidence, lambda _: "") == {}


def test_calculations_cannot_vouch_for_each_other():
    assert faults(worked("A.", "45 * 2 = 90"), worked("B.", "90 / 2 = 45")).keys() == {0, 1}


def test_an_assumption_never_becomes_a_quoted_fact():
    assumed = worked("Suppose it doubles.", "45 * 2 = 90", assumptions=["45 connections"])
    stated = [Claim(text=f"The pool keeps {number}.", cites=[POOL.id]) for number in (45, 90)]
    assert faults(assumed, *stated).keys() == {1, 2}


@pytest.mark.parametrize(
    "expression",
    [
        "open('x')",
        "a + 1",
        "(1).real",
        "1 / 0",
        "9 ** 9 ** 9",
        "1e999",
        "-" * 299 + "x",
        "1 # or 5",
        "max()",
        "",
        "1\0",
    ],
)
def test_only_arithmetic_is_worked_out(expression):
    with pytest.raises(BadCalculation):
        work_out(Calculation(expression=expression, result="1"))


@given(st.integers(1, 10**6), st.integers(1, 10**4), st.integers(0, 4))
def test_a_result_holds_to_the_precision_shown_and_no_further(above, below, places):
    exact, step = Fraction(above, below) + 1, Fraction(1, 10**places)
    expression = f"{above} / {below} + 1"
    work_out(Calculation(expression=expression, result=f"{float(round(exact, places)):.{places}f}"))
    with pytest.raises(BadCalculation):
        work_out(Calculation(expression=expression, result=f"{float(exact * 1.2 + 2 * step):.{places}f}"))


@given(st.text("0123456789+-*/^().,% emaxroundsqt", max_size=20), st.text(max_size=6))
def test_any_calculation_is_worked_out_or_refused(expression, result):
    faults(Claim(text="So.", calculations=[Calculation(expression=expression, result=result)]))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("The pool never keeps connections open for the next request.", '"never"'),
        ("The garbage collector is triggered by allocation thresholds.", "few of its words"),
        ("The pool keeps connections open, and the next request uses them.", None),
        ("The pool keeps connections open, with or without a next request.", None),
        ("Der Pool hält die Verbindungen für die nächste Anfrage offen und schließt sie nicht.", None),
        ("连接池为下一个请求保留连接，不会关闭。", None),
    ],
)
def test_a_claim_that_looks_unlike_its_quote_is_doubted_unless_it_is_in_another_language(text, reason):
    found = doubt(Claim(text=text, cites=[POOL.id]), EVIDENCE)
    assert reason in found if reason else found is None


def test_code_may_be_described_in_other_words_but_not_in_wholly_other_ones():
    code = quoted(
        "def pause():\n    with suppress(KeyboardInterrupt):\n        getchar()", None, kind="code", start=1, end=3
    )

    def doubt_of(text):
        return doubt(Claim(text=text, cites=[code.id]), {code.id: code})

    assert doubt_of("The `pause` helper discards the signal, and so the command carries on.") is None
    assert "few of its words" in doubt_of("The garbage collector is triggered by allocation thresholds.")


def test_an_english_claim_on_a_foreign_quote_is_not_doubted():
    for quote in (
        "Die Verbindung wird nach der Antwort geschlossen.",
        "Yhteys suljetaan aina.",
        "连接会被关闭，之后重建。",
    ):
        evidence = quoted(quote, None)
        claim = Claim(text="The connection is closed after the response is read.", cites=[evidence.id])
        assert doubt(claim, {evidence.id: evidence}) is None
