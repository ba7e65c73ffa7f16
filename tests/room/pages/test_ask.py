import pytest

from nightdesk.queuefile.file import read_queue
from nightdesk.room.runs import Runs
from tests.room.samples import parsed, words
from tests.support.shop import make_shop


@pytest.fixture
def started(monkeypatch):
    """The arguments of each command that the room would have started."""
    commands = []
    monkeypatch.setattr(Runs, "start", lambda _, order: commands.append(order.arguments) or "0")
    return commands


@pytest.mark.parametrize(
    ("field", "value"),
    [("code_depth", "quick"), ("code_depth", "automatic"), ("web_depth", "standard"), ("job", "paper")],
)
def test_the_price_on_the_form_is_the_cap_of_the_command_that_it_starts(room, cli, root, model, started, field, value):
    make_shop(root)
    [choice] = parsed(room.get("/ask").text).xpath(f"//input[@name='{field}'][@value='{value}']/..")
    room.post("/ask", data={"question": "--Why?", "job": field.partition("_")[0]} | {field: value})
    [[*command, separator, question]] = started
    assert (separator, question) == ("--", "--Why?")
    most = cli(*command, "--dry-run", "--json", "--", question).json()["max_cost_usd"]
    assert words(choice).endswith(f"At most ${most:.2f}")


def test_with_no_key_it_says_that_the_answer_will_be_quotations_and_free(room):
    page = words(parsed(room.get("/ask").text))
    assert "ANTHROPIC_API_KEY" in page
    assert "At most" not in page


def test_a_question_is_queued_once(room, project):
    form = {"question": "Where are\nretries set?", "job": "code", "code_depth": "quick", "action": "queue"}
    assert "Added to the end" in room.post("/ask", data=form).text
    assert "waiting already" in room.post("/ask", data=form).text
    assert [item.identity for item in read_queue(project).items()] == [("quick", "code: Where are retries set?")]


@pytest.mark.parametrize(
    ("form", "refusal"),
    [
        ({"question": " ", "job": "web"}, "Write a question first."),
        ({"question": "Why?", "job": "down"}, "Choose where to look"),
        ({"question": "Why?", "job": "papers", "action": "queue"}, "cannot be queued"),
        ({"question": "Why?", "job": "web", "sources": "notes/", "action": "queue"}, "cannot name its sources"),
        ({"question": "Why? " * 200, "job": "web", "action": "queue"}, "Nothing was added"),
    ],
)
def test_a_refused_form_comes_back_filled_in_and_starts_nothing(room, project, started, form, refusal):
    response = room.post("/ask", data=form)
    assert response.status_code == 400
    assert refusal in response.text
    assert parsed(response.text).xpath("//textarea")[0].text_content() == form["question"].strip()
    assert started == []
    assert not project.queue_path.exists()


def test_a_review_shows_its_cost_before_it_starts(room, root, model, started):
    form = {"question": "What helps?", "job": "search", "search": "5", "columns": "Method\r\n\r\nResult"}
    [forecast] = parsed(room.post("/review", data=form).text).find_class("forecast")
    assert words(forecast).startswith("At most $")
    assert started == []
    room.post("/review", data=dict(forecast.form_values()) | {"action": "start"})
    assert started == [["papers", "review", "--search=5", "--column=Method", "--column=Result", "--", "What helps?"]]
