import pytest

from nightdesk.decoding import Unreadable
from nightdesk.documents.extract import extract
from nightdesk.documents.html_text import read_html
from nightdesk.documents.passages import split_passages
from nightdesk.documents.released import text_as_cited
from nightdesk.evidence.quotes import cite
from nightdesk.evidence.sources import Locator
from nightdesk.text import digest
from tests.support.web import page

QUESTION = "My starter smells of acetone after a week in the fridge, and I wonder whether it is still safe to use. "
REPLIES = ["Feed it twice a day for three days and the smell will go.", "Mine did the same, and rye flour cured it."]


def thread(wrapper, opening=QUESTION * 2):
    replies = "".join(wrapper.format(f"<span>ann 3 points</span><p>{reply}</p>") for reply in REPLIES)
    body = f'<main><h1>Smell</h1><article><p>{opening}</p></article><div id="comments">{replies}</div></main>'
    return f"<html><head><title>Smell</title></head><body>{body}</body></html>".encode()


@pytest.mark.parametrize(
    "wrapper",
    [
        '<div class="comment"><form>{}</form></div>',
        '<div class="answer js-answer">{}</div>',
        '<div class="post"><div class="postbody">{}</div></div>',
        '<article class="message-body">{}</article>',
        '<table><tr class="athing comtr"><td>{}</td></tr></table>',
        '<div itemscope itemtype="https://schema.org/Comment">{}</div>',
    ],
)
def test_a_threads_replies_are_read_once_and_in_order(wrapper):
    text = extract(thread(wrapper)).text
    assert [text.count(reply) for reply in REPLIES] == [1, 1]
    assert text.index("acetone") < text.index(REPLIES[0]) < text.index(REPLIES[1])


def test_a_few_remarks_below_a_long_article_are_named_as_not_read():
    article = extract(thread('<div class="comment">{}</div>', QUESTION * 30))
    assert REPLIES[0] not in article.text
    assert article.gaps == ["the readers' comments below its text were not read (2 paragraphs)"]
    assert extract(thread('<div class="comment">{}</div>')).gaps == []


def reference(middle="", end=""):
    prose = [f"<p>Step {number} of the routine. {QUESTION * 2}</p>" for number in range(8)]
    body = f"<h1>Starters</h1>{''.join(prose[:4])}{middle}{''.join(prose[4:])}{end}"
    footer = "<div><p>Written in a kitchen.</p></div>"
    return f'<html><body><div role="main"><section>{body}</section></div>{footer}</body></html>'


PERMALINK = '<a class="headerlink" href="#jars.Timer.stop">¶</a>'
ENTRY = f'<dl><dt id="jars.Timer.stop">stop(){PERMALINK}</dt><dd><p>Stops the jar timer.</p></dd></dl>'
LINKED = '<div><p>See <a href="w.html">the notes on Windows machines</a>.</p></div>'
FOOTNOTE = '<aside class="footnote"><p>Rye works too.</p></aside>'


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (reference(ENTRY), "###### stop()\n\nStops the jar timer."),
        (reference(end=ENTRY), "###### stop()\n\nStops the jar timer."),
        (reference(end=FOOTNOTE), "Rye works too."),
        (reference(LINKED), "See the notes on Windows machines."),
        (reference(end=LINKED), "See the notes on Windows machines."),
    ],
    ids=["entry", "last entry", "footnote", "mostly a link", "last and mostly a link"],
)
def test_short_parts_of_the_main_text_are_read(html, expected):
    text = extract(html.encode()).text
    assert expected in text
    assert "kitchen" not in text


def test_a_reference_whose_entries_are_most_of_its_text_is_read_whole():
    entries = "".join(ENTRY.replace("stop", f"stop{number}") for number in range(200))
    assert extract(reference(end=entries).encode()).text.count("Stops the jar timer.") == 200


@pytest.mark.parametrize(
    "furniture",
    [
        '<div class="share-bar"><p>Tell your friends</p></div>',
        '<div><ul><li><a href="/a">Ten loaves to bake</a></li><li><a href="/b">Our best ovens</a></li></ul></div>',
    ],
)
def test_furniture_amid_the_main_text_is_not_read(furniture):
    assert extract(reference(furniture).encode()).text == extract(reference().encode()).text


@pytest.mark.parametrize(
    "html",
    [
        reference(end=FOOTNOTE),
        reference("<p>It holds 2<sup>32</sup>.</p>"),
        thread('<div class="comment">{}</div>').decode(),
    ],
    ids=["footnote", "superscript", "replies"],
)
def test_a_page_that_the_release_cited_is_still_read_as_it_was(html):
    then, today = read_html(html, "a.html", as_released=True).text, extract(html.encode()).text
    assert then != today
    for text in (then, today):
        assert text_as_cited(Locator(kind="file", source="a.html", content_hash=digest(text)), html.encode()) == text


FACT = "Feeds the jar at dawn."
OPTIONS = f"<dl><dt>-q</dt><dd>Says less.</dd><dt>-f</dt><dt>--feed</dt><dd><p>{FACT}</p></dd></dl><p>That is all.</p>"


@pytest.mark.parametrize(
    ("html", "quote", "section"),
    [
        (OPTIONS, FACT, "-f, --feed"),
        (OPTIONS, "Says less.", "-q"),
        (OPTIONS, "That is all.", "Starters"),
        (OPTIONS, "Says less ... at dawn.", "Starters"),
        (f"<h2>Release 2.1</h2>{OPTIONS}", FACT, "-f, --feed (Release 2.1)"),
        (ENTRY, "Stops the jar timer.", "Timer.stop()"),
        (f"<dl><dt>feed</dt><dd><dl><dt>Returns:</dt><dd>{FACT}</dd></dl></dd></dl>", FACT, "feed"),
        (f"<dl><dt>size</dt><dd>Is small.</dd><dt>size</dt><dd>{FACT}</dd></dl>", FACT, "Starters"),
        (f"<p><b>SET feed;<br>SET feed = </b><i>n</i></p><p><b>Note</b></p><p>{FACT}</p>", FACT, "SET feed"),
        (f"<div><p><b>Rye</b></p><p>It is dark.</p></div><p>{FACT}</p>", FACT, "Starters"),
        (f"<p><b>Rye</b></p><p>It is dark.</p><h2>Wheat</h2><p>{FACT}</p>", FACT, "Wheat"),
        (f"<h2>Wheat</h2><p>It is pale.</p><h3>Note</h3><p>{FACT}</p>", FACT, "Wheat"),
        (f"<p><b>Rye</b></p><p>It is dark.</p><p><b>When is it fed?</b></p><p>{FACT}</p>", FACT, "When is it fed?"),
        (f"<p><b>Rye</b></p><p>It is dark.</p><p><b>My jar is flat.</b></p><p>{FACT}</p>", FACT, "Starters"),
        (f"<p><b>Rye</b></p><p>It is dark.</p><p><b>{'Why so ' * 20}?</b></p><p>{FACT}</p>", FACT, "Starters"),
        (f"<p><b>Rye</b> is dark</p><p>{FACT}</p>", FACT, "Starters"),
    ],
)
def test_a_quote_is_cited_by_the_entry_that_holds_it(html, quote, section):
    passages = split_passages(extract(reference(html).encode()), Locator(kind="file", source="f", content_hash=""))
    assert [found.locator.section for passage in passages if (found := cite(passage, quote))] == [section]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("2<sup>32</sup> - 2", "2^32 - 2"),
        ("<i>10</i><sup><small>-3</small></sup>", "10^-3"),
        ("2<sup>n-1</sup> or 2<sup>n</sup>", "2^(n-1) or 2^n"),
        ("101<sub>2</sub> of H<sub>2</sub>O", "101_2 of H2O"),
        ('1990<sup><a href="#n">4</a></sup> and 1991<a href="#m"><sup>5</sup></a>', "1990[4] and 1991[5]"),
        ("40.<sup>1,2</sup> Then 7<sup>[3]</sup>", "40.[1,2] Then 7[3]"),
        ("the 1<sup>st</sup> Jar<sup>®</sup>", "the 1st Jar®"),
    ],
)
def test_a_superscript_makes_no_new_figure(html, text):
    assert f"It holds {text} in all." in extract(reference(f"<p>It holds {html} in all.</p>").encode()).text


@pytest.mark.parametrize(
    ("title", "kept"),
    [("Starters — Oven 3.11.2 documentation", True), ("Starters | Oven 15 Manual", True), ("Starters | Oven", False)],
)
def test_the_sites_name_stays_in_the_title_if_it_has_a_version(title, kept):
    html = reference().replace("<body>", f"<head><title>{title}</title></head><body>")
    assert extract(html.encode()).title == (title if kept else "Starters")


def shell(body):
    return f'<html><head><title>Plans</title></head><body>{body}<script src="app.js"></script></body></html>'.encode()


@pytest.mark.parametrize(
    "body",
    [
        '<div id="root"></div>',
        '<noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div>',
        "<noscript><p>Ohne Skripte geht es hier leider nicht weiter.</p></noscript><h1>Plans</h1>",
        '<nav><a href="/">Home</a></nav><h1>Plans</h1><p>Loading...</p>',
        "<div><h2>Just a moment</h2><p>Enable JavaScript and cookies to continue.</p></div>",
        "<p>Please <b>enable</b> JavaScript in your browser to see the plans.</p>",
        "<noscript>Turn scripts on.</noscript><div></div><footer>© 2026 Example Ltd. All rights reserved.</footer>",
    ],
)
def test_a_page_that_scripts_fill_is_said_to_need_them(body):
    with pytest.raises(Unreadable) as caught:
        extract(shell(body))
    assert "needs JavaScript" in caught.value.reason


def test_a_page_with_text_is_read_without_its_notice():
    assert extract(shell(f"<noscript>Please turn JavaScript on.</noscript><p>{QUESTION}</p>")).text == QUESTION.strip()


def test_what_is_written_for_readers_without_scripts_or_about_scripts_is_read():
    assert "acetone" in extract(shell(f"<noscript><article><p>{QUESTION * 6}</p></article></noscript>")).text
    advice = "To enable JavaScript, open the settings."
    assert advice in extract(shell(f"<article><p>{QUESTION * 9}</p><p>{advice}</p></article>")).text


def test_links_are_those_of_the_main_text_once_each():
    paragraph = (
        f'<p>{QUESTION} See <a href="/rye">the rye page</a>, <a href="#top">top</a> and <a href="/rye">it</a></p>'
    )
    assert extract(page("Smell", QUESTION * 2, paragraph).encode()).links == [("the rye page", "/rye")]
    markdown = b"See [a](a.md), ![b](b.png) and https://site.test/c."
    assert extract(markdown, name="a.md").links == [("a", "a.md"), ("", "https://site.test/c")]
