"""The templates, and the filters that they use."""

import re
from datetime import datetime, timedelta
from decimal import Decimal
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nightdesk.evidence.calculations import show_calculation
from nightdesk.evidence.sources import Locator
from nightdesk.money import dollars
from nightdesk.report.addresses import outside_address
from nightdesk.room.render.chart import family_of
from nightdesk.room.render.markdown import with_code_spans
from nightdesk.room.render.quotes import quote_in_surroundings
from nightdesk.secrets import without_keys
from nightdesk.text import count, one_line

_JOB_NAMES = {"paper": "Summary", "ask": "Papers"}


def render_page(template: str, **context: Any) -> str:
    html = _TEMPLATES.get_template(template).render(context)
    return without_keys(html).encode(errors="replace").decode()  # a file's name or a quote may hold half a character


def reading_styles() -> Markup:
    """The style sheet of a report, for a page that must carry its own."""
    return Markup((files("nightdesk.room") / "static" / "reading.css").read_text(encoding="utf-8"))


def job_name(job: str) -> str:
    return _JOB_NAMES.get(job, job.replace("_", " ").capitalize())


def _price(amount: Decimal | float) -> str:
    return dollars(Decimal(str(amount))) if amount else "free"


def _reason(reason: str) -> str:
    """Why a quote is stale or unchecked, as a sentence in the room's terms."""
    reason = reason.replace("it needs --online", "it can only be checked online")
    return f"{reason[:1].upper()}{reason[1:].rstrip('.')}."


def _short_label(locator: Locator) -> str:
    """To follow a title, so a page's site stands for its whole address."""
    site = re.match(r"https?://([^/?#]+)", locator.source)
    return locator.label.replace(locator.source, site[1]) if site else locator.label


def _date(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y}"


def _when(moment: datetime, now: datetime) -> str:
    moment = moment.astimezone(now.tzinfo)
    if moment.date() == now.date():
        return f"Today {moment:%H:%M}"
    if moment.date() == now.date() - timedelta(days=1):
        return f"Yesterday {moment:%H:%M}"
    return _date(moment)


_TEMPLATES = Environment(
    loader=PackageLoader("nightdesk.room"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "counted": count,
    "date": _date,
    "dollars": dollars,
    "family": family_of,
    "in_surroundings": quote_in_surroundings,
    "job_name": job_name,
    "one_line": one_line,
    "outside_address": outside_address,
    "price": _price,
    "reason": _reason,
    "short_label": _short_label,
    "text": with_code_spans,
    "when": _when,
    "working": show_calculation,
}
