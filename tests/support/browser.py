"""Chromium, allowed to reach one site only."""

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
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"  # Playwright's routes would stop all caching
NO_WEBGL = "--disable-3d-apis"  # with no graphics card, the graph in Prefect's UI keeps a core busy
PATIENCE_MS = 120_000


@contextmanager
def chromium(webgl=False):
    program = shutil.which("chromium") or missing("Chromium")
    expect.set_options(timeout=PATIENCE_MS)
    flags = [*QUIET, LOOPBACK_ONLY] if webgl else [*QUIET, LOOPBACK_ONLY, NO_WEBGL]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def page_at(browser, site, **options):
    """A fresh page. The test fails if it asks for anything that does not start with `site`."""
    asked = []
    context = browser.new_context(**{"viewport": {"width": 1280, "height": 900}, "reduced_motion": "reduce"} | options)
    context.set_default_timeout(PATIENCE_MS)
    context.on("request", lambda request: asked.append(request.url))
    try:
        yield context.new_page()
    finally:
        context.close()
    assert [url for url in asked if not url.startswith((f"{site}/", "data:", "blob:"))] == []
