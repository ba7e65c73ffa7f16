"""The reading room in Chromium, started by `nightdesk open`."""

import re
from urllib.parse import urldefrag, urljoin

import pypdfium2
import pytest
from playwright.sync_api import expect

from nightdesk.room.process import RoomProcess
from tests.library.digest.nights import ended, register
from tests.room.samples import ANSWER, parsed
from tests.support.browser import chromium, page_at
from tests.support.processes import wait_for
from tests.support.shop import QUESTION
from tests.system.machine import Services

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def enter(cli, root, home, report, browser):
    """Opens the room, and gives the page at the printed address. A script error or a refused resource fails."""

    def opened():
        url = cli("open").out.strip()
        with page_at(browser, url.partition("/?")[0]) as page:
            errors = []
            page.on("pageerror", lambda error: errors.append(error))
            page.on("console", lambda said: errors.append(said.text) if said.type == "error" else None)
            page.goto(url)
            yield page
        assert errors == []

    session = opened()
    yield lambda: next(session)
    try:
        next(session, None)
    finally:
        RoomProcess.of(home, root).daemon.stop()


def test_a_report_is_one_click_from_the_address_and_its_quote_one_more(enter, root):
    page = enter()
    page.get_by_role("link", name="How is an order placed?").click()
    page.locator(".mark").first.click()
    card = page.locator(".card:visible")
    expect(card.locator(".quoted").first).to_have_text("reserve_stock(basket)")
    expect(card).to_contain_text("Still holds")
    statement, beside = page.locator(".chosen").bounding_box(), card.bounding_box()
    assert beside["x"] > statement["x"] + statement["width"]
    assert beside["y"] <= statement["y"] < beside["y"] + beside["height"]

    page.keyboard.press("j")
    expect(card).to_contain_text("shop/payments.py:6")
    page.locator(".mark", has_text="sum").click()
    expect(card).to_contain_text("3 × 2 = 6")
    page.keyboard.press("Escape")
    expect(card).to_have_count(0)

    page.set_viewport_size({"width": 390, "height": 800})
    (root / "shop/orders.py").write_text("ORDERS = []\n")
    page.reload()
    page.locator(".mark.stale").first.click()
    expect(card).to_contain_text("No longer holds")
    expect(page.locator(".chosen")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_an_export_shows_its_quotes_without_script_and_prints_them(enter, browser, tmp_path):
    page = enter()
    page.get_by_role("link", name="How is an order placed?").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)

    with page_at(browser, "file:/", java_script_enabled=False) as offline:
        offline.goto(file.as_uri())
        offline.locator(".mark").first.click()
        expect(offline.locator(".card:visible")).to_contain_text("def place_order")
        offline.get_by_role("link", name="Close").click()
        expect(offline.locator(".card:visible")).to_have_count(0)
        printed = " ".join(sheet.get_textpage().get_text_bounded() for sheet in pypdfium2.PdfDocument(offline.pdf()))
    assert ANSWER in printed
    assert printed.count("def place_order") == 1


def test_every_link_in_the_room_leads_somewhere(enter, cli, project):
    ended(project, "Why?", "failed", message="It broke.")
    register(project, {"title": "Owls", "status": "complete", "summaryPath": "reports/orders.md"}, {"title": "Bats"})
    cli("queue", "add", "Later?")
    cli("track", "add", "Is it fixed?", "--every", "day")
    page = enter()
    site, waiting, pages = page.url, [page.url], {}
    while waiting:
        address, fragment = urldefrag(link := waiting.pop())
        if address not in pages:
            response = page.request.get(address)
            assert response.status == 200, link
            pages[address] = parsed(response.text())
            found = (urljoin(address, href) for href in pages[address].xpath("//a/@href"))
            waiting += [each for each in found if each.startswith(site)]
        assert not fragment or fragment in pages[address].xpath("//@id"), link
    assert sum("/source/" in address for address in pages) == 2
    assert len(pages) > 12


def test_asking_shows_progress_and_can_be_cancelled_retried_and_followed_up(enter, model, prefect_server):
    page = enter()
    page.get_by_role("link", name="Ask", exact=True).click()
    page.get_by_label("Question").fill(QUESTION)
    page.get_by_role("radio", name=re.compile("Quick One function")).check()
    with Services(model, None, None).holding("write") as held:
        page.get_by_role("button", name="Run now").click()
        expect(page.locator("#steps")).to_contain_text("Writing")
        wait_for(lambda: held)
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator("#outcome")).to_contain_text("Cancelled")
    page.get_by_role("button", name="Retry").click()
    page.get_by_role("link", name="Read the report").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(QUESTION)
    assert model.repeats() == 0

    page.get_by_role("textbox", name="Follow up").fill("How often is the card charged?")
    page.get_by_role("button", name="Follow up").click()
    page.get_by_role("link", name="Read the report").click()
    page.get_by_role("link", name=QUESTION).click()
    expect(page.get_by_role("link", name="How often is the card charged?")).to_be_visible()

    page.get_by_role("button", name="Refresh").click()
    expect(page.locator("#outcome")).to_contain_text("Complete")
