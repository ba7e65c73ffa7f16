"""A project with reports that have every kind of statement."""

import lxml.html

from nightdesk.evidence.claims import Calculation, Claim, Rejected
from nightdesk.evidence.quotes import cite_search
from nightdesk.evidence.sources import Search
from nightdesk.report.evidence_file import RecordedPlan, read_evidence
from nightdesk.report.listing import evidence_path
from tests.report.reports import from_file, publish, quoted
from tests.support.shop import make_shop

PAGE = "Cards are charged at once. A bank answers within 2 seconds. Refunds take longer."
ANSWER = "An order reserves its stock first, and then charges the card."


def publish_orders(root, name="orders.md", question="How is an order placed?"):
    make_shop(root)
    order = from_file(root, "shop/orders.py", "reserve_stock(basket)\n    receipt = charge_card")
    tries = from_file(root, "shop/payments.py", "for attempt in range(3):")
    bank = quoted(PAGE, "A bank answers within 2 seconds.")
    grep = {"tool": "grep", "pattern": "release_stock", "path": "shop/"}
    search = cite_search(Search(corpus="code", pattern="release_stock", scope="shop/", count=0, arguments=grep))
    wait = Calculation(expression="3 * 2", result="6")
    claims = [
        Claim(kind="text", text=ANSWER, cites=[order.id]),
        Claim(
            section="Paying",
            text="Three tries take 6 seconds.",
            cites=[tries.id, bank.id],
            calculations=[wait],
            assumptions=["0 seconds between tries"],
        ),
        Claim(section="Paying", text="Nothing gives the stock back.", cites=[search.id]),
        Claim(section="Paying", kind="excerpt", cites=[tries.id]),
        Claim(section="Calls", kind="edge", text="place_order -> reserve_stock: first", cites=[order.id]),
        Claim(section="Calls", kind="edge", text="place_order -> charge_card: then", cites=[order.id]),
    ]
    path = publish(root, claims, [order, tries, bank, search], name, question)
    removed = Rejected(text="A card is tried 5 times.", reason="5 is not in its quotes")
    plan = RecordedPlan(strategy="Follow one order.", subtasks=["Who charges?"], criteria=[("It says how", True)])
    amend(path, rejected=[removed], plan=plan)
    return path


def amend(report, **fields):
    evidence_path(report).write_text(read_evidence(report).model_copy(update=fields).to_json())


def parsed(html):
    return lxml.html.fromstring(html)


def words(element):
    return " ".join(element.text_content().split())


def card_of(page, statement, label=""):
    """The card behind the first mark with that label, or any, of the statement that starts with these words."""
    marks = f"//*[starts-with(normalize-space(text()), '{statement}')]/a[@data-cites][contains(., '{label}')]"
    [href, *_] = page.xpath(f"{marks}/@href")
    return page.get_element_by_id(href[1:])
