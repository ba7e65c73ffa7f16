"""Dollar amounts. Money is always a Decimal."""

import re
from decimal import Decimal

ZERO = Decimal(0)
CENT = Decimal("0.01")

_AMOUNT = re.compile(r"(?:US\s*)?\$?\s*([0-9.,]+)\s*(?:\$|USD|dollars?)?|USD\s*([0-9.,]+)", re.IGNORECASE)
_PLAIN = re.compile(r"[0-9]{1,12}(\.[0-9]{0,12})?|\.[0-9]{1,12}")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3}){1,3}(\.[0-9]{1,12})?")


def parse_dollars(text: str) -> Decimal:
    """Read `$5.00`, `5` or `1,000.50`. Raises ValueError, with the cause, rather than guess."""
    written = text.strip()
    if not written:
        raise ValueError("has no amount; write one such as $5.00")
    if written.startswith(("-", "$-")):
        raise ValueError(f"{written[:50]!r} is negative; write an amount such as $5.00")
    match = _AMOUNT.fullmatch(written) if len(written) < 50 else None
    if not match:
        raise ValueError(f"{written[:50]!r} is not an amount in US dollars, the only currency read; write it as $5.00")
    number = match[1] or match[2]
    if _PLAIN.fullmatch(number) or _THOUSANDS.fullmatch(number):
        return Decimal(number.replace(",", ""))
    cause = "has a decimal comma" if "," in number else "is not a number"
    raise ValueError(f"{written!r} {cause}; write cents after a point, as in $0.50")


def dollars(amount: Decimal) -> str:
    """`$0.35`; an amount under a cent keeps four places so that it does not read as free."""
    return f"${max(amount, CENT / 100):.4f}" if 0 < amount < CENT else f"${amount:.2f}"
