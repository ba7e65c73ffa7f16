"""What stands in a source today in place of a quote that has gone stale."""

from difflib import SequenceMatcher

from nightdesk.code.corpus import CodeCorpus
from nightdesk.code.index.excerpts import SourceFile
from nightdesk.code.index.repository import Repository
from nightdesk.code.index.splitting import spans
from nightdesk.documents.extracted import Extracted
from nightdesk.documents.passages import split_passages
from nightdesk.documents.ranking import rank, sentences
from nightdesk.evidence.quotes import Evidence, cite, cite_lines, cite_span
from nightdesk.evidence.sources import Passage
from nightdesk.library.verify.evidence_check import Checked, Checker
from nightdesk.library.verify.verify import Verification
from nightdesk.text import digest

_ALIKE = 0.5


async def counterparts(checker: Checker, stale: Checked, verification: Verification) -> list[Passage]:
    """The passages that are likeliest to have taken a stale quote's place."""
    old = stale.evidence
    if old.locator.traits.in_repository and not old.locator.traits.is_commit:
        found = await _in_code(stale, checker.repository(old.locator.repo or verification.record.repo), checker)
        return [_with(passage, repo=old.locator.repo) for passage in found]

    looked_in = [stale]
    if not stale.text and old.locator.traits.is_document:  # it is gone, so try the report's other documents
        looked_in = [each for each in verification.evidence.values() if each.evidence.locator.traits.is_document]
    passages = []
    for each in {each.evidence.locator.source: each for each in looked_in if each.text}.values():
        today = checker.project.now().isoformat(timespec="seconds")
        placed = await checker.passages(each)
        passages += placed if placed is not None else [_placed(passage, old) for passage in _split(each, today)]
    return rank(old.quote, passages, 2)


async def _in_code(stale: Checked, repository: Repository, checker: Checker) -> list[Passage]:
    """The definition of the same name, or else what a search of the repository finds."""
    old = stale.evidence
    source = SourceFile(repository, old.locator.source, stale.text)
    same = []
    for start, end, owner in spans(source.lines, source.outline):
        if (owner.symbol if owner else None) == old.locator.symbol:
            same += source.passages(start, end, old.locator.symbol)
    if same:
        return rank(old.quote, same, 1) or same[:1]
    corpus = CodeCorpus(repository.root, checker.project.home)
    return (await corpus.search(f"{old.locator.symbol or ''} {old.quote[:300]}")).passages[:2]


def _split(checked: Checked, today: str) -> list[Passage]:
    old = checked.evidence.locator
    changes = {"content_hash": digest(checked.text), "start": None, "end": None, "fetched_at": old.fetched_at and today}
    document = Extracted(title=old.title or "", pages=[checked.text], verbatim=old.start is not None)
    return split_passages(document, old.model_copy(update=changes))


def _with(passage: Passage, **place: str | int | None) -> Passage:
    return passage.model_copy(update={"locator": passage.locator.model_copy(update=place)})


def _placed(passage: Passage, old: Evidence) -> Passage:
    """A paper's or PDF's bare text has no sections or pages. What stands among the old neighbours has their place."""
    is_there = passage.locator.source == old.locator.source and any(
        sentence in passage.text for sentence in sentences(old.context)
    )
    if not is_there:
        return passage
    return _with(passage, section=passage.locator.section or old.locator.section, page=old.locator.page)


def requote(old: Evidence, passage: Passage) -> Evidence | None:
    """The part of the passage that corresponds to the old quote, if any does."""
    return _requote_lines(old, passage) if old.locator.traits.is_code else _requote_prose(old, passage)


def _requote_prose(old: Evidence, passage: Passage) -> Evidence | None:
    """The run of sentences, or of a table's rows, that is most like the old quote."""
    is_table = old.quote.lstrip().startswith("|")
    split = str.splitlines if is_table else sentences
    parts, length = split(passage.text), len(split(old.quote))
    candidates = [passage.text, *(" ".join(parts[at : at + length]) for at in range(len(parts)))]

    def likeness(text: str) -> float:
        return SequenceMatcher(None, old.quote.replace("|", " ").split(), text.replace("|", " ").split()).ratio()

    best = max(candidates, key=likeness)
    return cite(passage, best) if likeness(best) >= _ALIKE else None


def _requote_lines(old: Evidence, passage: Passage) -> Evidence | None:
    """The lines that a diff of the old passage and this one puts in the old quote's place."""
    before = [line.strip() for line in old.context.split("\n")]
    now = [line.strip() for line in passage.text.split("\n")]
    matcher = SequenceMatcher(None, before, now, autojunk=False)
    if not (old.locator.symbol and old.locator.symbol == passage.locator.symbol) and matcher.ratio() < _ALIKE:
        return None
    if old.quote == old.context:
        return cite_span(passage, 0, len(passage.text))
    first = old.context.partition(old.quote)[0].count("\n")
    last = first + old.quote.count("\n") + 1
    lines: list[int] = []
    for tag, old_start, old_end, start, end in matcher.get_opcodes():
        if tag == "equal":
            lines += [line for line in range(start, end) if first <= line - start + old_start < last]
        elif old_start < last and first < old_end:
            lines += range(start, end)
    offset = passage.locator.start or 1
    return cite_lines(passage, offset + lines[0], offset + lines[-1]) if lines else None
