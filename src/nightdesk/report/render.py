"""A report's content as Markdown."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nightdesk.report.content import ReportContent
from nightdesk.report.evidence_file import WrittenClaim, trace_path
from nightdesk.report.listing import evidence_path
from nightdesk.report.markdown import References, describe_source, render_claim, render_section, without_idle_labels
from nightdesk.report.template import Section
from nightdesk.text import inline, link, one_line

_NO_MODEL = "> **No model wrote this report.** It is a brief of quotations, chosen by ranking and checked by code."
_MOST_LISTED = 12


@dataclass(frozen=True)
class RenderedReport:
    markdown: str
    claims: list[WrittenClaim]


def render_report(content: ReportContent, references: References, path: Path) -> RenderedReport:
    """The report that will lie at `path`. `references` numbers its sources as they are cited."""
    parts, template = content.parts, content.template
    blocks = [f"# {inline(parts.title)}"]
    if content.no_model:
        blocks.append(_NO_MODEL)
    if content.shortfalls:
        blocks.append("\n".join(["> **Partial report.**", *(f"> - {inline(line)}" for line in content.shortfalls)]))
    blocks.append(parts.preface)

    written = []
    for section in template.sections:
        claims = without_idle_labels([claim for claim in content.claims if claim.section == section.heading])
        pairs = [(claim, render_claim(claim, content.evidence, references)) for claim in claims]
        written += [WrittenClaim(**claim.model_dump(), markdown=markdown) for claim, markdown in pairs]
        blocks.append(f"{'#' * section.level} {inline(section.heading)}")
        blocks += render_section(pairs, section.level, section.columns, content.evidence, references)
        blocks += _section_ending(content, section, is_empty=not claims)

    blocks.append(parts.appendix)
    if template.lists_sources:
        blocks += ["## Sources", "\n".join(_sources(content, references))]
    blocks.append(f"## {template.methodology_heading}")
    blocks.append("\n".join(f"- {line}" for line in _methodology(content, path)))
    return RenderedReport("\n\n".join(filter(None, blocks)) + "\n", written)


def _section_ending(content: ReportContent, section: Section, *, is_empty: bool) -> Iterator[str]:
    if section.heading == content.parts.gaps_under and content.gaps:
        yield "The research did not settle these points. They are open questions, not checked claims:"
        yield "\n".join(f"- {inline(gap)}" for gap in content.gaps)
    elif section.guidance and is_empty:
        yield inline(section.empty)


def _sources(content: ReportContent, references: References) -> Iterator[str]:
    locators = {each.locator.source: each.locator for each in content.evidence.values()}
    for source, number in references.numbers.items():
        yield f"{number}. {describe_source(locators[source], references)}"


def _methodology(content: ReportContent, path: Path) -> Iterator[str]:
    method = content.methodology
    yield from content.parts.methodology
    yield f"**Searched:** {_listing([f'“{one_line(query, 100)}”' for query in method.searched])}"
    yield f"**Read:** {method.read}"
    if method.reused:
        yield f"**Reused:** {inline(method.reused)}"
    if method.problems:
        yield f"**Could not read:** {_listing(method.problems)}"

    lines = [f"**Criteria:** {sum(met for _, _, met in method.criteria)} of {len(method.criteria)} met."]
    for id, description, met in method.criteria:
        lines.append(f"  - {id}, {'met' if met else 'not met'}: {inline(description)}")
    yield "\n".join(lines)

    judged = ", and a model judged whether its quotes support it" if method.judged else ""
    yield (
        f"**Claims:** {method.kept} kept, {method.removed} removed. Code checked each one's quotes, "
        f"numbers, dates, identifiers and URLs against its sources{judged}. See the "
        f"{link('evidence', evidence_path(path).name)} and the {link('trace', trace_path(path).name)}."
    )
    yield from (f"**Note:** {inline(note)}" for note in method.notes)
    yield f"**Stopped because** {method.stopped_because}."
    yield f"**Cost:** {inline(method.cost)}"


def _listing(items: list[str]) -> str:
    more = f"; and {len(items) - _MOST_LISTED} more" if len(items) > _MOST_LISTED else ""
    return "; ".join(inline(item.rstrip(".")) for item in items[:_MOST_LISTED]) + f"{more}."
