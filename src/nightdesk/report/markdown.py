"""Claims as Markdown. Code writes every reference and excerpt; a model's text is only ever escaped."""

import os
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path, PurePosixPath
from urllib.parse import quote, urlsplit

from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator
from nightdesk.text import cell, digest, fenced, inline, link, one_line

_LANGUAGES = {"py": "python", "pyi": "python", "js": "javascript", "ts": "typescript", "rs": "rust", "yml": "yaml"}


@dataclass
class References:
    """Writes citations for one report. Sources other than code are numbered as they are first cited."""

    folder: Path
    project_root: Path
    code_root: Path | None = None
    numbered: bool = True
    numbers: dict[str, int] = field(default_factory=dict)

    def cite(self, locator: Locator) -> str:
        if locator.traits.in_repository:
            return link(locator.label, f"{self.target(locator)}#L{locator.start}-L{locator.end}")
        place = ", ".join(filter(None, [locator.section and f"§{one_line(locator.section, 40)}", _page(locator)]))
        target = self.target(locator) + (f"#page={locator.page}" if locator.page else "")
        if not self.numbered:
            return link(place or "source", target)
        number = self.numbers.setdefault(locator.source, len(self.numbers) + 1)
        detail = place if locator.traits.is_paper else _page(locator)
        return link(f"[{number}, {detail}]" if detail else f"[{number}]", target)

    def target(self, locator: Locator) -> str:
        address = locator.url or locator.source
        if not locator.traits.in_repository and re.match(r"https?://", address):
            return address
        root = self.code_root if locator.traits.in_repository and self.code_root else self.project_root
        return quote(Path(os.path.relpath(root / address, self.folder)).as_posix(), errors="replace")

    def links(self, cited: list[Evidence]) -> list[str]:
        return list(dict.fromkeys(self.cite(each.locator) for each in cited))

    def cite_all(self, cited: list[Evidence]) -> str:
        links = self.links(cited)
        bare = self.numbered and not any(each.locator.traits.in_repository for each in cited)
        return " ".join(links) if bare else f"({', '.join(links)})"


def describe_source(locator: Locator, references: References) -> str:
    origin = urlsplit(locator.source).hostname if locator.traits.is_page else locator.source
    details = [origin if locator.title else None, locator.fetched_at and f"read {locator.fetched_at[:10]}"]
    title = link(one_line(locator.title or locator.source, 150), references.target(locator))
    return ", ".join([title, *(inline(detail) for detail in details if detail)])


def _page(locator: Locator) -> str:
    return f"p. {locator.page}" if locator.page else ""


def render_claim(claim: Claim, evidence: Mapping[str, Evidence], references: References) -> str:
    """The Markdown that stands for this claim alone, without a list marker."""
    cited = [evidence[each] for each in dict.fromkeys(claim.cites)]
    mark = "*Inference:* " if claim.inference else ""
    match claim.kind:
        case "heading":
            return inline(claim.text)
        case "columns":
            return _row([cell(text) for text in cells(claim.text)])
        case "row":
            *first, last = [cell(text) for text in cells(claim.text)]
            return _row([*first, f"{mark}{last} {references.cite_all(cited)}"])
        case "edge":
            return _edge(claim)
        case "excerpt":
            return _excerpt(mark + inline(claim.text) if claim.text.strip() else "", cited, references)
    return f"{mark}{inline(claim.text)} {references.cite_all(cited)}"


def render_section(
    claims: list[tuple[Claim, str]],
    level: int,
    columns: list[str],
    evidence: Mapping[str, Evidence],
    references: References,
) -> Iterator[str]:
    """Blocks of Markdown, from a section's claims and what `render_claim` made of each."""
    steps = 0
    for kind, group in groupby(claims, lambda pair: "row" if pair[0].kind == "columns" else pair[0].kind):
        pairs = list(group)
        texts = [text for _, text in pairs]
        match kind:
            case "heading":
                steps = 0
                yield from (f"{'#' * (level + 1)} {text}" for text in texts)
            case "bullet":
                yield "\n".join(f"- {text}" for text in texts)
            case "step":
                yield "\n".join(f"{number}. {text}" for number, text in enumerate(texts, steps + 1))
                steps += len(texts)
            case "row":
                yield from _tables(pairs, columns)
            case "edge":
                yield "\n".join(["```mermaid", "flowchart TD", *(f"    {text}" for text in texts), "```"])
                cited = [evidence[each] for claim, _ in pairs for each in claim.cites]
                yield f"Drawn from {', '.join(references.links(cited))}."
            case _:
                yield from texts


def without_idle_labels(claims: list[Claim]) -> list[Claim]:
    """Drop the headings and table headers whose claims were all removed."""
    kept: list[Claim] = []
    for claim in reversed(claims):
        after = kept[-1].kind if kept else None
        if not claim.is_label or (after == "row" if claim.kind == "columns" else after not in (None, "heading")):
            kept.append(claim)
    return kept[::-1]


def cells(text: str) -> list[str]:
    """Split on the bars that are outside code spans."""
    found = [""]
    for piece in re.split(r"(`[^`]*`|\|)", text.strip().strip("|")):
        if piece == "|":
            found.append("")
        else:
            found[-1] += piece
    return [each.strip() for each in found]


def parse_edge(text: str) -> tuple[str, str, str] | None:
    start, arrow, rest = text.replace("→", "->").replace("-->", "->").partition("->")
    end, _, label = rest.partition(": ")
    start, end, label = (one_line(part.replace("`", "")) for part in (start, end, label))
    return (start, end, label) if arrow and start and end else None


def _row(texts: list[str]) -> str:
    return f"| {' | '.join(texts)} |"


def _tables(pairs: list[tuple[Claim, str]], columns: list[str]) -> Iterator[str]:
    starts = sorted({0, *(index for index, (claim, _) in enumerate(pairs) if claim.kind == "columns")})
    for start, end in zip(starts, [*starts[1:], len(pairs)], strict=True):
        table = pairs[start:end]
        header, rows = (cells(table[0][0].text), table[1:]) if table[0][0].kind == "columns" else (columns, table)
        width = max(len(header), *(len(cells(claim.text)) for claim, _ in table))  # a short header would hide cells
        padded = [cell(text) for text in header] + [""] * (width - len(header))
        yield "\n".join([_row(padded), _row(["---"] * width), *(text for _, text in rows)])


def _edge(claim: Claim) -> str:
    start, end, label = parse_edge(claim.text) or ("", "", "")
    label = f"{label} (inferred)".strip() if claim.inference else label
    arrow = ("-.->" if claim.inference else "-->") + (f"|{_mermaid_text(label)}|" if label else "")
    return f"{_node(start)} {arrow} {_node(end)}"


def _node(name: str) -> str:
    return f"n{digest(name, length=5)}[{_mermaid_text(name)}]"


def _mermaid_text(text: str) -> str:
    return '"' + re.sub(r"[^\w .,()/:+'-]", lambda match: f"#{ord(match[0])};", text) + '"'


def _excerpt(caption: str, cited: list[Evidence], references: References) -> str:
    shown, citation = cited[0], references.cite_all(cited)
    if shown.locator.traits.is_code:
        suffix = re.sub(r"\W", "", PurePosixPath(shown.locator.source).suffix)
        return (
            f"{caption} {citation}".strip()
            + f"\n\n{fenced(textwrap.dedent(shown.quote), _LANGUAGES.get(suffix, suffix))}"
        )
    in_fence = len(re.findall(r"(?m)^```", shown.context.partition(shown.quote)[0])) % 2
    if in_fence or shown.quote.lstrip().startswith(("|", "```", ">>>")):
        body = re.sub(r"(?m)^```.*$", "", shown.quote)
        return f"{caption} {citation}".strip() + f"\n\n{fenced(body)}"
    return f"{caption}\n\n".lstrip() + f"> {inline(shown.quote)} {citation}"
