"""A tiny repository to research."""

import subprocess
import sys

FILES = {
    "shop/orders.py": '''"""Taking orders."""

from shop.payments import charge_card
from shop.stock import reserve_stock

ORDER_TIMEOUT_SECONDS = 45


def place_order(basket, card):
    """Place an order: reserve its stock first, then charge the card."""
    reserve_stock(basket)
    receipt = charge_card(card, order_total(basket))
    return receipt


def order_total(basket):
    """The total of an order, with the delivery fee for small baskets."""
    total = sum(item.price for item in basket)
    if total < 30:
        total += 4
    return total
''',
    "shop/payments.py": '''"""Paying for an order."""


def charge_card(card, amount):
    """Charge the card for an order, trying again when the bank is busy."""
    for attempt in range(3):
        if card.accepts(amount):
            return f"receipt-{attempt}"
    raise RuntimeError("the card was declined")
''',
    "shop/stock.py": '''"""Stock that is held for an order."""


def reserve_stock(basket):
    """Reserve every item of an order so that nobody else can buy it."""
    for item in basket:
        item.shelf.hold(item)
''',
}
QUESTION = "How does placing an order work?"


def make_shop(root):
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def start(root, *arguments, **options):
    """`nightdesk` in a process of its own."""
    command = [sys.executable, "-m", "nightdesk", "-C", str(root), *arguments, "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)
