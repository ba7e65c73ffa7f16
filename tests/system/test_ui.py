"""The Prefect UI in Chromium. Set NIGHTDESK_TEST_SCREENSHOTS to a folder to keep pictures."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from nightdesk.server.slots import LIMIT_NAME
from tests.support.browser import chromium, page_at
from tests.support.processes import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]
SCREENSHOTS = os.environ.get("NIGHTDESK_TEST_SCREENSHOTS")


@pytest.fixture(scope="module")
def machine(new_machine):
    new_machine.up()
    return new_machine


@pytest.fixture(scope="module")
def logged_in(machine):
    """A page that has logged in, as `up` says to."""
    with chromium(webgl=bool(SCREENSHOTS)) as browser, page_at(browser, machine.api.ui_url) as page:
        page.goto(machine.api.ui_url)
        page.get_by_role("textbox").fill(machine.api.login)
        page.get_by_role("button", name="Login").click()
        expect(page.get_by_role("button", name="Logout")).to_be_visible()
        leave(page)
        yield page


@pytest.fixture
def page(logged_in):
    yield logged_in
    leave(logged_in)


def leave(page):
    """An open page of the UI polls and redraws, which takes processor time from the run that the test waits for."""
    page.goto("about:blank")


def open_run(page, machine, run, tab="Details"):
    page.goto(f"{machine.api.ui_url}/v2/runs/flow-run/{run}?tab={tab}")
    return page.get_by_role("tabpanel")


def press(page, action):
    """Opens the dialog of an action in the run's menu."""
    page.get_by_role("button", name="Open menu").first.click()
    page.get_by_role("menuitem", name=action, exact=True).click()
    return page.get_by_role("alertdialog").or_(page.get_by_role("dialog"))


def dead_links(page, machine):
    """Of the Markdown on the page. A link may lead to a cited page, or to an artifact that exists."""
    links = page.locator(".prose a").evaluate_all("links => links.map(link => link.href)")
    artifacts = machine.ask("POST", "/artifacts/filter")
    alive = [f"{machine.api.ui_url}/v2/artifacts/artifact/{each['id']}" for each in artifacts]
    return [link for link in links if link.startswith(machine.api.ui_url) and link not in alive]


def keep_picture(page, name):
    if SCREENSHOTS:
        page.wait_for_timeout(3000)  # the graph is drawn on a canvas, which gives nothing to wait for
        page.screenshot(path=Path(SCREENSHOTS, f"{name}.png"))


def test_a_run_shows_its_progress_then_retry_after_a_crash_repeats_nothing_and_the_report_can_be_read(machine, page):
    repeats = machine.services.model.repeats()
    with machine.services.holding("write") as held:
        run = machine.submit("research-code", question="How does routing work?")
        wait_for(lambda: held, 400)
        expect(open_run(page, machine, run, "Logs")).to_contain_text(re.compile(r"Writing \(\d+ sources?, \$0\.\d+\)"))
        open_run(page, machine, run, "Artifacts").get_by_text("PROGRESS", exact=True).click()
        expect(page.get_by_test_id("progress-display")).to_contain_text("75%")
        keep_picture(page, "progress")
        leave(page)
        machine.process_of(run).kill()
    machine.reaches(run, "Crashed")
    answered = len(machine.services.model.answered)

    open_run(page, machine, run)
    press(page, "Retry").get_by_role("button", name="Retry").click()
    wait_for(lambda: machine.state(run)["name"] != "Crashed")
    leave(page)
    machine.reaches(run, "Completed")
    assert len(machine.services.model.answered) > answered > 0
    assert machine.services.model.repeats() == repeats

    open_run(page, machine, run, "Artifacts").get_by_text(re.compile("^report-")).first.click()
    expect(page.get_by_role("heading", name="Quotes")).to_be_visible()
    expect(page.get_by_role("main").last).to_contain_text("shop/routing.py:")
    assert dead_links(page, machine) == []
    keep_picture(page, "report")


def test_a_clarifying_question_is_answered_in_the_ui_and_the_steps_have_names(machine, page):
    run = machine.submit("research-code", question="How does a token work?", ask=True)
    machine.reaches(run, "Paused")
    assert machine.ask("GET", f"/v2/concurrency_limits/{LIMIT_NAME}")["active_slots"] == 0
    open_run(page, machine, run)
    dialog = press(page, "Resume")
    expect(dialog).to_contain_text("Which do you mean?")
    dialog.get_by_role("button", name="Select Focus").click()
    keep_picture(page, "question")
    page.get_by_role("option", name=re.compile("lexer")).click()
    dialog.get_by_role("button", name="Resume").click()
    wait_for(lambda: machine.state(run)["name"] != "Paused")
    leave(page)
    machine.reaches(run, "Completed")
    plans = [call for call in machine.services.model.calls if call.step == "plan"]
    assert "lexer" in plans[-1].text.partition("<passage")[0]

    question = "How do SQLite and DuckDB differ on concurrent writes?"
    run = machine.complete("research-web", question=question)
    assert "Methodology" in machine.report_on(question)
    steps = open_run(page, machine, run)
    page.get_by_role("tab", name="Task Runs").click()
    for step in ("plan", "gather", "assess", "write", "verify", "publish"):
        expect(steps).to_contain_text(step, ignore_case=True)
    keep_picture(page, "steps")


def test_cancel_stops_the_spending_and_frees_the_slot(machine, page):
    with machine.services.holding("gather") as held:
        run = machine.submit("research-code", question="How do retries work?")
        wait_for(lambda: held, 400)
        process = machine.process_of(run)
        open_run(page, machine, run)
        press(page, "Cancel").get_by_role("button", name="Cancel Flow Run").click()
        machine.reaches(run, "Cancelled")
        wait_for(lambda: not process.is_running())
    assert machine.services.model.calls[-1] in held
    assert machine.nightdesk("budget")["held"] == 0
    block = machine.ask("GET", "/block_types/slug/nightdesk-budget/block_documents/name/nightdesk")
    assert "held" not in block["data"]["today"]
    assert machine.ask("GET", f"/v2/concurrency_limits/{LIMIT_NAME}")["active_slots"] == 0


def test_the_digest_tells_of_bad_input_and_each_of_its_links_opens_that_report(machine, page):
    run = machine.submit("research-code", question="Where is it?", repo="no/such/folder")
    assert "The repository no/such/folder is not a folder. Give `repo`" in machine.reaches(run, "Failed")["message"]
    assert not [line for line in machine.ask("POST", "/logs/filter") if "Traceback" in line["message"]]
    machine.nightdesk("code", "What does add_route do?", "--writer", "extractive")

    open_run(page, machine, machine.complete("morning-digest"), "Artifacts")
    page.get_by_text(re.compile("^digest-")).first.click()
    expect(page.locator(".prose").last).to_contain_text("Where is it? (code): The repository")
    assert dead_links(page, machine) == []
    keep_picture(page, "digest")
    page.goto(page.get_by_role("link", name="What does add_route do?").get_attribute("href"))
    expect(page.locator(".prose").last).to_contain_text("ROUTES[path] = handler")
    assert dead_links(page, machine) == []


def test_a_cancelled_queue_run_ends_cancelled_and_holds_no_money(machine):
    machine.nightdesk("queue", "add", "--deep", "Why does sourdough rise?")
    with machine.services.holding("gather") as held:
        run = machine.submit("run-queue")
        wait_for(lambda: held, 400)
        process = machine.process_of(run)
        machine.ask("POST", f"/flow_runs/{run}/set_state", {"state": {"type": "CANCELLING"}})
        machine.reaches(run, "Cancelled")
        wait_for(lambda: not process.is_running())
    block = machine.ask("GET", "/block_types/slug/nightdesk-budget/block_documents/name/nightdesk")
    assert "held" not in block["data"]["today"]
    assert "Why does sourdough rise? (web, cancelled, $" in machine.run("nightdesk", "digest")


def test_the_budget_block_and_the_form_can_be_read(machine, page):
    """`up` fills in the block's spend, so this needs no run."""
    block = machine.ask("GET", "/block_types/slug/nightdesk-budget/block_documents/name/nightdesk")
    page.goto(f"{machine.api.ui_url}/v2/blocks/block/{block['id']}")
    expect(page.get_by_role("main").last).to_contain_text(re.compile(r"\$0\.\d+ spent"))
    keep_picture(page, "budget")
    page.goto(f"{machine.api.ui_url}/v2/deployments/deployment/{machine.deployment('research-code')['id']}/run")
    expect(page.get_by_role("main").last).to_contain_text("What you want to know")
    expect(page.get_by_role("main").last).not_to_contain_text("Property is type")
    keep_picture(page, "form")
    path = f"/deployments/{machine.deployment('research-code')['id']}/create_flow_run"
    with machine.api.client() as http:
        for refused in ({"question": " "}, {"question": "Why?", "budget": -1}):
            assert http.post(path, json={"parameters": refused}).status_code == 409
