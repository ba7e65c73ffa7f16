"""A report as Markdown that stands alone, for the Prefect UI: with its quotes, and no link to a file."""

import re
import textwrap
from pathlib import Path, PurePosixPath

from nightdesk.evidence.quotes import Evidence
from nightdesk.library.verify.statements import find_statements
from nightdesk.report.addresses import outside_address
from nightdesk.report.evidence_file import EvidenceFile
from nightdesk.room.render.markdown import WEB_ADDRESS
from nightdesk.room.render.report import read_with_evidence, source_numbers
from nightdesk.settings.project import Project
from nightdesk.text import fenced, inline, link

_CODE_OR_LINK = re.compile(
    r"^(?P<fence>`{3,}).*?^(?P=fence)|`[^`\n]+`|\\.|(?P<definition>^\[[^\]\n]+\]: (?!https?://)\S+\n?)"
    r"|!?\[(?P<label>(?:\\.|[^\]\\]){0,2000})\]\((?P<target>[^)\s]*)\)",
    re.MULTILINE | re.DOTALL,
)


def standalone_markdown(project: Project, report: Path) -> str:
    markdown, record, problem = read_with_evidence(project, report)
    blocks = [_CODE_OR_LINK.sub(_without_dead_link, markdown).rstrip()]
    if record and (quotes := _quotes(markdown, record)):
        blocks += ["## Quotes", *quotes]
    if problem:
        blocks.append(f"The quotes cannot be shown. {inline(problem)}")
    blocks.append("`nightdesk open` shows each quote beside its statement.")
    return "\n\n".join(blocks) + "\n"


def _without_dead_link(match: re.Match[str]) -> str:
    if match["definition"]:
        return ""
    if match["target"] is None:
        return match[0]
    return match[0].removeprefix("!") if WEB_ADDRESS.match(match["target"]) else match["label"]


def _quotes(markdown: str, record: EvidenceFile) -> list[str]:
    """In the order of their numbers. A search needs none: the list of sources says all of it."""
    cited = {each.id: each for statement in find_statements(markdown, record) for each in statement.evidence}
    numbers = source_numbers(record)
    quotes = sorted((each for each in cited.values() if not each.search), key=lambda each: numbers.get(each.id, 0))
    return [_quote(numbers.get(each.id), each) for each in quotes]


def _quote(number: int | None, evidence: Evidence) -> str:
    locator, address = evidence.locator, outside_address(evidence)
    heading = link(locator.label, address) if address else inline(locator.label)
    if number:
        heading = rf"**\[{number}\]** {heading}"
    if locator.traits.is_code:
        language = re.sub(r"\W", "", PurePosixPath(locator.source).suffix)
        return f"{heading}\n\n{fenced(textwrap.dedent(evidence.quote), language)}"
    if evidence.quote.lstrip().startswith("|"):
        return f"{heading}\n\n{fenced(evidence.context or evidence.quote)}"
    return f"{heading}\n\n> {inline(evidence.quote)}"
