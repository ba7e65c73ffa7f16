"""What stands in a source today in place of a quote that has gone stale."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from nightdesk.code.index.corpus import CodeCorpus
from nightdesk.code.index.excerpts import SourceFile
from nightdesk.code.index.repository import Repository
from nightdesk.code.index.splitting import spans
from nightdesk.documents.extract import Extracted
from nightdesk.documents.passages import split_passages
from nightdesk.documents.ranking import rank, sentences
from nightdesk.evidence.quotes import Evidence, cite, cite_lines, cite_span
from nightdesk.evidence.sources import Passage
from nightdesk.library.verify.evidence_check import Checked
from nightdesk.text import digest

_ALIKE = 0.5


async def in_code(stale: Checked, repository: Repository, corpus: CodeCorpus) -> list[Passage]:
    """The definition of the same name, or else what a search of the repository finds."""
    old = stale.evidence
    source = SourceFile(repository, old.locator.source, stale.text)
    same = [
        passage
        for start, end, owner in spans(source.lines, source.outline)
        if (owner and owner.symbol) == old.locator.symbol
        for passage in source.passages(start, end, old.locator.symbol)
    ]
    if same:
        return rank(old.quote, same, 1) or same[:1]
    return (await corpus.search(f"{old.locator.symbol or ''} {old.quote[:300]}")).passages[:2]


def in_documents(stale: Checked, others: Iterable[Checked], today: str) -> list[Passage]:
    """The closest passages of the same source or, if that is gone, of the report's other sources."""
    sources = {each.evidence.locator.source: each for each in ([stale] if stale.text else others) if each.text}
    passages = []
    for each in sources.values():
        old = each.evidence.locator
        if not old.traits.is_code:
            changes = {
                "content_hash": digest(each.text),
                "start": None,
                "end": None,
                "fetched_at": old.fetched_at and today,
            }
            document = Extracted(title=old.title or "", pages=[each.text], verbatim=old.start is not None)
            passages += split_passages(document, old.model_copy(update=changes))
    return [_placed(passage, stale.evidence) for passage in rank(stale.evidence.quote, passages, 2)]


def _placed(passage: Passage, old: Evidence) -> Passage:
    """A paper's or PDF's bare text has no sections or pages. What stands among the old neighbours has their place."""
    is_there = passage.locator.source == old.locator.source and any(
        sentence in passage.text for sentence in sentences(old.context)
    )
    place = {"section": passage.locator.section or old.locator.section, "page": old.locator.page}
    return passage.model_copy(update={"locator": passage.locator.model_copy(update=place)}) if is_there else passage


def requote(old: Evidence, passage: Passage) -> Evidence | None:
    """The part of the passage that corresponds to the old quote, if any does."""
    if not old.locator.traits.is_code:
        wanted = old.quote.split()
        parts, length = sentences(passage.text), len(sentences(old.quote))
        candidates = [passage.text, *(" ".join(parts[at : at + length]) for at in range(len(parts)))]
        best = max(candidates, key=lambda text: SequenceMatcher(None, wanted, text.split()).ratio())
        return cite(passage, best) if SequenceMatcher(None, wanted, best.split()).ratio() >= _ALIKE else None
    before, now = (
        [line.strip() for line in old.context.split("\n")],
        [line.strip() for line in passage.text.split("\n")],
    )
    matcher = SequenceMatcher(None, before, now, autojunk=False)
    if not (old.locator.symbol and old.locator.symbol == passage.locator.symbol) and matcher.ratio() < _ALIKE:
        return None
    if old.quote == old.context:
        return cite_span(passage, 0, len(passage.text))
    first = old.context.partition(old.quote)[0].count("\n")
    last = first + old.quote.count("\n") + 1
    lines = [
        line
        for tag, old_start, old_end, start, end in matcher.get_opcodes()
        for line in range(start, end)
        if (first <= line - start + old_start < last if tag == "equal" else old_start < last and first < old_end)
    ]
    offset = passage.locator.start or 1
    return cite_lines(passage, offset + lines[0], offset + lines[-1]) if lines else None
