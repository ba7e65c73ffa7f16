"""What the lead is shown of the research, when there is more than a prompt may hold."""

from dataclasses import dataclass

from nightdesk.engine.lookups import holds
from nightdesk.engine.prompt_text import LONGEST_QUOTE, interleave, show_evidence, show_finding, show_numbered
from nightdesk.engine.records import Progress
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.sources import Passage

_SHORT_QUOTE = 150
"""Enough to tell which words of its passage a quote is."""
_TAG_CHARACTERS = 150
_SURVEY_PASSAGES = 4


@dataclass(frozen=True)
class Material:
    findings: list[Claim]
    evidence: list[str]
    """The findings' evidence, as the prompt shows it."""
    passages: list[Passage]

    @property
    def size(self) -> int:
        shown = [*map(show_finding, self.findings), *self.evidence, *map(show_numbered, self.passages)]
        return sum(map(len, shown))


def choose_material(progress: Progress, characters: int) -> Material:
    """Each reader's best findings in turn, with their passages as far as all the findings leave room for those.

    What room is left for passages goes to those that nobody quoted, in case the readers passed something over.
    """
    evidence = progress.evidence
    quoted_from = sorted(progress.passages, key=lambda passage: -len(passage.text))
    chosen: dict[str, Claim] = {}
    shown: dict[str, str] = {}
    passages: list[Passage] = []
    room_for_passages = max(characters // 5, characters - _size_without_passages(progress))

    for finding in _best_first(progress):
        new_passages: list[Passage] = []
        new_evidence = {}
        for each in (evidence[id] for id in finding.cites if id not in shown):
            is_shown = any(holds(passage, each) for passage in (*passages, *new_passages))
            own = None if is_shown else next((passage for passage in quoted_from if holds(passage, each)), None)
            if own and _size([*passages, *new_passages, own]) <= room_for_passages:
                new_passages.append(own)
                is_shown = True
            new_evidence[each.id] = show_evidence(each, _SHORT_QUOTE if is_shown else LONGEST_QUOTE)
        size = len(show_finding(finding)) + sum(map(len, new_evidence.values())) + _size(new_passages)
        if size <= characters:
            characters -= size
            chosen[show_finding(finding)] = finding
            shown |= new_evidence
            passages += new_passages

    others = [progress.survey.passages[:_SURVEY_PASSAGES], *(each.passages for each in progress.gathered)]
    for passage in interleave(others):
        fits = _size([passage]) <= min(characters, room_for_passages - _size(passages))
        if fits and not any(passage.text in other.text for other in passages):
            characters -= _size([passage])
            passages.append(passage)
    return Material(_as_found(progress, set(chosen)), list(shown.values()), _in_reading_order(passages))


def every_finding(progress: Progress, characters: int) -> Material:
    """All the findings, with as much of each quote as then fits, which may be none."""
    findings = _as_found(progress, set(map(show_finding, progress.findings)))
    evidence = progress.evidence
    cited = [evidence[id] for id in dict.fromkeys(id for finding in findings for id in finding.cites)]
    left = characters - sum(len(show_finding(finding)) for finding in findings)
    longest = min(LONGEST_QUOTE, left // max(1, len(cited)) - _TAG_CHARACTERS)
    return Material(findings, [show_evidence(each, longest) for each in cited] if longest >= 100 else [], [])


def best_findings(progress: Progress, characters: int) -> list[Claim]:
    """As many findings as fit without their quotes, taking each reader's best in turn."""
    chosen = set()
    for line in map(show_finding, _best_first(progress)):
        if len(line) <= characters:
            characters -= len(line)
            chosen.add(line)
    return _as_found(progress, chosen)


def _best_first(progress: Progress) -> list[Claim]:
    ranked = interleave(gathered.findings for gathered in progress.all_gathered)
    return list({show_finding(finding): finding for finding in ranked}.values())


def _as_found(progress: Progress, lines: set[str]) -> list[Claim]:
    """The findings that are shown as those lines, once each, in the order in which they were found."""
    by_line = {show_finding(finding): finding for finding in progress.findings}
    return [finding for line, finding in by_line.items() if line in lines]


def _size_without_passages(progress: Progress) -> int:
    findings, evidence = _best_first(progress), progress.evidence
    cited = {id for finding in findings for id in finding.cites}
    quotes = [show_evidence(evidence[id], LONGEST_QUOTE) for id in cited]
    return sum(map(len, [*map(show_finding, findings), *quotes]))


def _size(passages: list[Passage]) -> int:
    return sum(len(show_numbered(passage)) for passage in passages)


def _in_reading_order(passages: list[Passage]) -> list[Passage]:
    """The passages of one source together, and by line where they have lines."""
    sources = list(dict.fromkeys(passage.locator.name for passage in passages))
    return sorted(passages, key=lambda passage: (sources.index(passage.locator.name), passage.locator.start or 0))
