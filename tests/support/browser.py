"""Chromium, allowed to reach one site only."""

import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.postgres import missing

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 120_000


@contextmanager
def chromium():
    program = shutil.which("chromium") or missing("Chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def page_at(browser, site, **options):
    """A fresh page. The test fails if it asks for anything that does not start with `site`."""
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    context = browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | options)
    context.set_default_timeout(PATIENCE_MS)
    context.route(re.compile(f"^(?!{re.escape(site)}/)"), refuse)
    try:
        yield context.new_page()
    finally:
        context.close()
    assert outside == []
