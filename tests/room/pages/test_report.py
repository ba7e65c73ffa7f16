import shutil
from pathlib import Path

import pytest

from nightdesk.evidence.claims import Claim
from nightdesk.report.listing import evidence_path
from nightdesk.room.report_index import report_name
from tests.report.reports import from_file, publish, quoted
from tests.room.samples import ANSWER, card_of, parsed, words

RELEASED = Path(__file__).parents[2] / "stored" / "v1"


def open_report(room, project, report, query=""):
    return parsed(room.get(f"/reports/{report_name(project, report)}{query}").text)


def test_a_citation_shows_its_quote_marked_among_the_lines_around_it(room, address):
    card = card_of(parsed(room.get(address).text), "An order reserves")
    quoted_lines = {line.get("data-n"): words(line) for line in card.find_class("quoted")}
    assert quoted_lines == {"11": "reserve_stock(basket)", "12": "receipt = charge_card(card, order_total(basket))"}
    assert "def place_order" in words(card)


def test_a_calculation_shows_its_working_and_the_quotes_that_it_uses(room, address):
    card = card_of(parsed(room.get(address).text), "Three tries", label="sum")
    assert "3 × 2 = 6" in words(card)
    assert "0 seconds between tries" in words(card)
    assert [words(each) for each in card.xpath(".//mark")] == ["A bank answers within 2 seconds."]
    assert "Refunds take longer." in words(card)
    assert card.xpath(".//a[starts-with(@href, 'https://example.org/pools#:~:text=')]")


def test_reasoning_that_cites_nothing_and_a_sketch_are_labelled(room, root, project):
    claims = [Claim(text="Retry less.", inference=True), Claim(kind="sketch", text="retry(1)", language="python")]
    page = open_report(room, project, publish(root, claims, [], "advice.md"))
    assert "own reasoning or advice" in words(card_of(page, "Retry less", label="reasoning"))
    assert [words(each.getnext()) for each in page.find_class("untested")] == ["retry(1)"]


def test_a_search_shows_its_pattern(room, address):
    assert "in shop/ release_stock No match." in words(card_of(parsed(room.get(address).text), "Nothing gives"))


def test_the_diagram_is_drawn_and_its_arrows_have_quotes(room, address):
    page = parsed(room.get(address).text)
    [diagram] = page.find_class("diagram")
    assert {words(box) for box in diagram.find_class("box")} == {"place_order", "reserve_stock", "charge_card"}
    assert len(diagram.xpath(".//a[@data-cites]")) == 2
    assert diagram.getnext().xpath("a[@data-cites]/text()") == ["orders.py:11-12"]


def test_what_was_removed_and_the_plan_are_on_the_page(room, address):
    page = parsed(room.get(address).text)
    assert "5 is not in its quotes" in words(page.get_element_by_id("removed"))
    assert "Follow one order." in words(page.get_element_by_id("plan"))


def test_each_quote_says_whether_it_still_holds(room, root, address):
    assert "Still holds" in words(card_of(parsed(room.get(f"{address}?check=1").text), "An order reserves"))
    (root / "shop/orders.py").rename(root / "shop/checkout.py")
    (root / "shop/payments.py").write_text("PAID = True\n")
    page = parsed(room.get(f"{address}?check=1").text)
    assert "It is now at shop/checkout.py:11-12." in words(card_of(page, "An order reserves"))
    assert "No longer holds" in words(card_of(page, "Three tries", label="sum"))
    assert "It can only be checked online." in words(card_of(page, "Three tries", label="sum"))


def test_a_source_opens_at_its_quote_and_one_that_is_gone_says_so(room, root, address):
    [source] = card_of(parsed(room.get(address).text), "An order reserves").xpath(".//footer/a/@href")
    assert words(parsed(room.get(source).text).get_element_by_id("quote")) == "reserve_stock(basket)"
    shutil.rmtree(root / "shop")
    assert "The source is gone. This is what was quoted:" in words(parsed(room.get(source).text))
    assert room.get(f"{address}/source/e0000000").status_code == 404


@pytest.mark.parametrize(("kind", "name"), [("code", ".env"), ("file", ".env"), ("file", "../diary.txt")])
def test_an_evidence_file_cannot_open_a_file_that_research_may_not_read(room, project, kind, name):
    (project.root / name).write_text("TOKEN=private-words\n")
    evidence = quoted("Something else.", "Something else.", kind=kind, source=name)
    report = publish(project.root, [Claim(text="A.", cites=[evidence.id])], [evidence])
    response = room.get(f"/reports/{report_name(project, report)}/source/{evidence.id}")
    assert response.status_code == 200
    assert "private-words" not in response.text


def test_the_users_edits_show_and_an_edited_statement_says_so(room, report, address):
    report.write_text(report.read_text().replace("first, and then", "first, then") + "\nMy own *note*.\n")
    page = parsed(room.get(address).text)
    assert "My own note." in words(page)
    assert "edited after it was checked" in words(card_of(page, "An order reserves its stock first, then"))


def test_a_report_saved_with_a_bom_and_crlf_reads_the_same(room, report, address):
    before = words(parsed(room.get(address).text))
    report.write_bytes(b"\xef\xbb\xbf" + report.read_bytes().replace(b"\n", b"\r\n"))
    assert words(parsed(room.get(address).text)) == before


def test_a_damaged_evidence_file_costs_only_the_quotes(room, report, address):
    evidence_path(report).write_text("<<<<<<< HEAD\n{")
    page = words(parsed(room.get(address).text))
    assert ANSWER in page
    assert "reports/orders.evidence.json, line 1: not valid JSON" in page
    assert room.get("/").status_code == room.get("/library").status_code == 200


def test_text_from_sources_models_and_users_stays_text(room, project):
    markup = "<img src=x onerror=alert(1)><script>alert(1)</script>"
    (project.root / "a.py").write_text(f"x = '{markup}'\n")
    evidence = [from_file(project.root, "a.py", markup), quoted(f"{markup} Words. {markup}", "Words.", title=markup)]
    claims = [
        Claim(text=markup, cites=[each.id for each in evidence]),
        Claim(kind="edge", text=f"{markup} -> b: {markup}", cites=[evidence[0].id]),
    ]
    report = publish(project.root, claims, evidence, question=markup)
    added = f"\n{markup}\n\n![a](https://example.org/a.png) [b](javascript:alert(1)) [c](//example.org) [d](../a.txt)\n"
    report.write_text(report.read_text() + added)
    for page in (open_report(room, project, report), parsed(room.get("/").text), parsed(room.get("/library").text)):
        [main] = page.xpath("//main")
        assert markup in words(main)
        assert main.xpath(".//img | .//script | .//*[@onerror] | .//*[@style]") == []
        assert not [href for href in main.xpath(".//@href") if href.startswith(("//", "javascript", ".."))]


def test_a_report_of_the_first_release_has_its_quotes(room, project):
    report = project.root / "reports" / "old.md"
    report.parent.mkdir()
    shutil.copy(RELEASED / "report.md", report)
    shutil.copy(RELEASED / "evidence.json", evidence_path(report))
    page = open_report(room, project, report)
    marks = page.xpath("//a[@data-cites]/@href")
    assert marks
    for mark in marks:
        assert page.get_element_by_id(mark[1:]).xpath(".//mark | .//*[@class='quoted']")


def test_a_markdown_file_with_no_evidence_is_shown_as_it_is(room, project, report):
    notes = report.with_name("notes.md")
    notes.write_text("See [the orders](orders.md).\n\n```mermaid\npie\n```\n")
    page = open_report(room, project, notes)
    assert page.xpath("//a[.='the orders']/@href") == [f"/reports/{report_name(project, report)}"]
    assert [words(each) for each in page.xpath("//pre")] == ["pie"]
