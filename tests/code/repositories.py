"""Small repositories for tests."""

import asyncio
import subprocess
from textwrap import dedent


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
    return root


def git(root, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    command = ["git", "-C", root, *identity, "-c", "protocol.file.allow=always", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def committed(root, files, message="Start"):
    write(root, files)
    git(root, "init", "-q")
    git(root, "add", "-f", "--", *files)
    git(root, "commit", "-q", "-m", message)
    return root


def call(corpus, tool_name, /, **arguments):
    tool = next(tool for tool in corpus.tools() if tool.name == tool_name)
    return asyncio.run(tool.run(tool.arguments(**arguments)))


LIMITS = {"limits.py": "MAX_RETRIES = 3\n\n\ndef may_retry(tries):\n    return tries < MAX_RETRIES\n"}


def with_history(root):
    """Three commits, of which the second is tagged and says why retries are limited."""
    committed(root, {"README.md": "# Till\n"})
    committed(root, LIMITS, "Limit retries\n\nA dead server kept the till waiting for ever.")
    git(root, "tag", "v1.0")
    return committed(root, {"limits.py": LIMITS["limits.py"].replace("3", "5")}, "Allow five retries")


SHOP = {
    "shop/discounts.py": '''
        """Discounts that lower an order's total."""

        import decimal

        from shop.money import round_cents

        #: No discount may take more than this share of a total.
        MAX_DISCOUNT = 0.5


        class Discount:
            """A rule that lowers a total. Subclasses must implement `amount`."""

            def amount(self, total):
                """How much to take off."""
                raise NotImplementedError


        class PercentDiscount(Discount):
            """Takes a share off the total."""

            def __init__(self, share):
                self.share = share

            def amount(self, total):
                return total * self.share


        def apply_discount(total, discount):
            """Lower a total by one discount."""
            amount = discount.amount(total)
            if amount > total * MAX_DISCOUNT:
                raise ValueError("The discount is too large.")
            # Round last, because rounding each step would drift by a cent.
            return round_cents(decimal.Decimal(total - amount))
    ''',
    "shop/money.py": '''
        def round_cents(value):
            """Round to whole cents."""
            return round(value, 2)
    ''',
    "shop/checkout.py": '''
        from shop.discounts import apply_discount


        def check_out(basket, offer):
            """Charge for a basket."""
            total = sum(item.price for item in basket)
            return apply_discount(total, offer)
    ''',
    "shop/shipping.py": '''
        def shipping_label(address):
            """Format an address for the carrier."""
            return address.upper()
    ''',
    "tests/test_discounts.py": """
        from shop.discounts import PercentDiscount, apply_discount


        def test_a_tenth_off():
            assert apply_discount(100, PercentDiscount(0.1)) == 90
    """,
    "README.md": "# Shop\n\nA small shop.\n\n## Shipping\n\nLabels are printed in capitals.\n",
}
