"""Citations as reports of format 1 have them: a whole link after each statement. Only `refresh` still writes them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator
from nightdesk.report.citations import Citations
from nightdesk.text import inline, link, one_line


@dataclass
class InlineCitations(Citations):
    numbered: bool = True
    numbers: dict[str, int] = field(default_factory=dict)
    """By source. Code has no number."""

    def mark(self, ids: Iterable[str], *, is_reasoning: bool = False) -> str:
        cited = [self.evidence[id] for id in ids]
        links = dict.fromkeys(map(self.location, cited))
        if self.numbered and not any(each.locator.traits.in_repository for each in cited):
            return " ".join(links)
        return f"({', '.join(links)})" if links else ""

    def location(self, evidence: Evidence) -> str:
        locator = evidence.locator
        target = self.links.to_source(locator)
        if locator.traits.in_repository:
            label = f"{locator.source}:{locator.start}-{locator.end}"
            address = f"{target}#L{locator.start}-L{locator.end}" if target else self.links.to_quote(evidence)
            return link(label, address or "")
        page = f"p. {locator.page}" if locator.page else ""
        place = ", ".join(filter(None, [locator.section and f"§{one_line(locator.section, 40)}", page]))
        address = f"{target}#page={locator.page}" if locator.page else str(target)
        if not self.numbered:
            return link(place or "source", address)
        number = self.numbers.setdefault(locator.source, max(self.numbers.values(), default=0) + 1)
        detail = place if locator.traits.is_paper else page
        return link(f"[{number}, {detail}]" if detail else f"[{number}]", address)

    def excerpt_mark(self, ids: Sequence[str]) -> str:
        return self.mark(ids)

    def as_reasoning(self, markdown: str) -> str:
        return f"*Inference:* {markdown}"

    def describe_source(self, locator: Locator) -> str:
        """A source's line under Sources, without its number."""
        origin = urlsplit(locator.source).hostname if locator.traits.is_page else locator.source
        details = [origin if locator.title else None, locator.fetched_at and f"read {locator.fetched_at[:10]}"]
        title = link(one_line(locator.title or locator.source, 150), self.links.to_source(locator) or "")
        return ", ".join([title, *(inline(detail) for detail in details if detail)])
