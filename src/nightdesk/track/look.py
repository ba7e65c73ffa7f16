"""Looks, with no model, for what the sources of an answer no longer say and what they newly say."""

import asyncio
from dataclasses import dataclass, field
from itertools import groupby

from pydantic import BaseModel

from nightdesk.engine.job import Job
from nightdesk.errors import InputError, TransientError
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator, Passage, Reading
from nightdesk.library.verify.evidence_check import Checked, Checker
from nightdesk.report.evidence_file import EvidenceFile
from nightdesk.text import digest
from nightdesk.track.code_look import MAY_ANSWER, compare_code, merged, quoted_statements
from nightdesk.track.code_statements import is_parsed, split_code
from nightdesk.track.state import SeenSource, SourceSnapshot
from nightdesk.track.statements import SourceStatement, align, spelled, split_statements

_LEADING_PASSAGES = 8
_MARGIN = 3
"""Statements on each side of a quote, in which news may change its meaning."""
_SOURCES_KEPT = 80


class Differences(BaseModel):
    standing: list[SourceStatement] = []
    """What the answer rests on, and the sources still say."""
    gone: list[SourceStatement] = []
    """What it rests on, and they no longer say."""
    new: list[SourceStatement] = []
    """What is new near those, or in the passages that rank for the question."""
    unreachable: dict[str, str] = {}
    """Why each source that could not be looked at could not, by its name."""
    snapshot: SourceSnapshot = SourceSnapshot()
    """For the next look."""


async def look(job: Job, checker: Checker, before: SourceSnapshot) -> Differences:
    comparison = _Comparison(job.run.request.question, before)
    failure = ""
    try:
        reading = await job.survey()
    except (TransientError, InputError) as error:
        reading = Reading()
        failure = str(error)
    for checked in await asyncio.gather(*(checker.check(each, before.repo) for each in before.watched)):
        await asyncio.to_thread(comparison.add_watched, checked)
    if failure and not comparison.found.unreachable:  # else it only repeats what the quotes' checks have said
        comparison.found.unreachable["the sources"] = failure
    texts: dict[str, str] = {}
    for rank, passage in enumerate(reading.passages):
        locator, is_leading = passage.locator, rank < _LEADING_PASSAGES
        if is_leading or is_parsed(locator):
            text = texts[locator.name] = texts.get(locator.name) or await job.corpus.full_text(locator)
            await asyncio.to_thread(comparison.add_code, locator, text)
            if is_leading and not _is_by_syntax(before, locator):
                await asyncio.to_thread(comparison.add_ranked, passage, text)
    unread = {each.source: each.reason for each in reading.unread}
    for name, locator in {each.locator.name: each.locator for each in before.code or []}.items():
        if name in unread:
            comparison.found.unreachable.setdefault(name, unread[name])
        elif not (failure or name in comparison.code or name in comparison.found.unreachable):
            await asyncio.to_thread(comparison.add_code, locator, await job.corpus.full_text(locator))
    return await asyncio.to_thread(comparison.finish, reading)


async def watch(checker: Checker, record: EvidenceFile, snapshot: SourceSnapshot) -> SourceSnapshot:
    """The snapshot for a new version: it watches what that version cites."""
    cited = {id for claim in record.claims for id in claim.cites}
    watched = [each for each in record.evidence if each.id in cited]
    sources, quoted = dict(snapshot.sources), []
    statements: dict[str, list[SourceStatement]] = {}
    for checked in await asyncio.gather(*(checker.check(each, record.repo) for each in watched)):
        locator = checked.evidence.locator
        if checked.evidence.search or digest(checked.text) != locator.content_hash:
            continue
        name, text, is_code = locator.name, checked.text, _is_by_syntax(snapshot, locator)
        if name not in statements:
            statements[name] = split_code(text, locator) if is_code else _whole_source(text, locator, record.question)
            sources[name] = _seen(text, statements[name])
        if is_code:
            quoted += quoted_statements(statements[name], locator)
    code = None
    if snapshot.code is not None:
        matching = [each for each in snapshot.code if each.relevance >= MAY_ANSWER]
        code = merged(quoted, [each.model_copy(update={"is_quoted": False}) for each in matching])
    return SourceSnapshot(watched=watched, code=code, repo=record.repo, sources=sources, unread=snapshot.unread)


@dataclass
class _Comparison:
    question: str
    before: SourceSnapshot
    found: Differences = field(default_factory=Differences)
    seen: dict[str, SeenSource] = field(default_factory=dict)
    code: dict[str, list[SourceStatement]] = field(default_factory=dict)
    """The statements of each parsed file that was looked at."""
    seen_as_code: dict[str, SeenSource] = field(default_factory=dict)
    old_words: str = ""
    """Those round the quotes that are still there, in a row. Lines that only wrap them anew are not new."""

    def add_watched(self, checked: Checked) -> None:
        evidence, watched = checked.evidence, self.found.snapshot.watched
        if checked.verdict == "unchecked":
            name = evidence.locator.name
            self.found.unreachable[name] = checked.reason.removeprefix(f"{name}: ")
            watched.append(evidence)
            return
        self.add_code(checked.now or evidence.locator, checked.text)
        if evidence.search:
            if checked.verdict == "stale" and checked.rerun:
                self.found.gone.append(SourceStatement(text=evidence.quote, locator=evidence.locator))
                self.found.new.append(SourceStatement(text=checked.rerun.quote, locator=evidence.locator))
            watched.append(checked.rerun or evidence)
        elif _is_by_syntax(self.before, evidence.locator):
            watched.append(evidence.model_copy(update={"locator": checked.now or evidence.locator}))
        elif digest(checked.text) == evidence.locator.content_hash:
            context, quoted = self._statements_of(evidence)
            self.found.standing += [context[number] for number in quoted]
            watched.append(evidence.model_copy(update={"locator": checked.now or evidence.locator}))
        else:
            self._add_changed(evidence, checked.now or evidence.locator, checked.text)

    def add_ranked(self, passage: Passage, source_text: str) -> None:
        locator = passage.locator
        if locator.name not in self.seen:
            self.seen[locator.name] = _seen(source_text, _whole_source(source_text, locator, self.question))
        earlier = self.before.sources.get(locator.name)
        if earlier is None or earlier.content_hash != digest(source_text):
            self._add_new(split_statements(passage.text, locator, self.question))

    def add_code(self, locator: Locator, text: str) -> None:
        if is_parsed(locator) and locator.name not in self.code:
            self.code[locator.name] = split_code(text, locator)
            self.seen_as_code[locator.name] = _seen(text, self.code[locator.name])

    def finish(self, reading: Reading) -> Differences:
        found, before = self.found, self.before
        unread = [each for each in reading.unread if each.might_answer]
        for each in unread:
            is_old_news = each.source in before.unread and "://" not in each.source  # the report names such a file
            if not is_old_news:
                found.unreachable.setdefault(each.source, each.reason)
        if before.code is not None:
            self._compare_code(before.code)
        elif not found.unreachable:  # else a file that was missed could never be compared with its lines
            self._start_watching_code()
        found.standing, found.gone, found.new = map(_distinct, (found.standing, found.gone, found.new))
        sources = {name: seen for name, seen in before.sources.items() if name not in self.seen} | self.seen
        found.snapshot.sources = dict(list(sources.items())[-_SOURCES_KEPT:])
        found.snapshot.repo, found.snapshot.unread = before.repo, [each.source for each in unread]
        return found

    def _start_watching_code(self) -> None:
        quoted = []
        for evidence in self.found.snapshot.watched:
            quoted += quoted_statements(self.code.get(evidence.locator.name, []), evidence.locator)
        today = [each for statements in self.code.values() for each in statements]
        self.found.snapshot.code = compare_code(self.question, quoted, today, []).watched
        self.seen |= self.seen_as_code

    def _compare_code(self, watched: list[SourceStatement]) -> None:
        today = [each for statements in self.code.values() for each in statements]
        new = [each for statements in self.code.values() for each in self._unknown(statements)]
        looked_at = [each for each in watched if each.locator.name in self.code]
        unreached = [each for each in watched if each.locator.name not in self.code]
        code = compare_code(self.question, looked_at, today, new)
        self.found.standing += code.standing
        self.found.gone += code.gone
        self.found.new += code.new
        self.found.snapshot.code = code.watched + unreached
        self.seen |= self.seen_as_code

    def _add_changed(self, evidence: Evidence, locator: Locator, text: str) -> None:
        """Compares a quote with its source, which has changed, and watches what stands in its place."""
        context, quoted = self._statements_of(evidence)
        today = _whole_source(text, locator, self.question)
        self.seen[locator.name] = _seen(text, today)
        places = align(context, today)
        own = [places[number] for number in quoted if number in places]
        around = own or list(places.values())
        near = today[max(0, min(around) - _MARGIN) : max(around) + 1 + _MARGIN] if around else []
        today_words, fingerprints = spelled(today), {each.fingerprint for each in today}
        for still_there, run in groupby(context, key=lambda each: spelled([each]) in today_words):
            if still_there:
                self.old_words += spelled(list(run))
        new = self._add_new(near)

        # Words that are still there were only wrapped anew, unless a new statement has added to them.
        for statement in (context[number] for number in quoted):
            words = spelled([statement])
            is_rewrapped = words in today_words and not any(words in spelled([each]) for each in new)
            stands = statement.fingerprint in fingerprints or is_rewrapped
            (self.found.standing if stands else self.found.gone).append(statement)

        if kept := today[min(own) : max(own) + 1] if own else new:
            lines = {"start": kept[0].locator.start, "end": kept[-1].locator.end, "content_hash": digest(text)}
            self.found.snapshot.watched.append(
                Evidence(
                    id=evidence.id,
                    locator=locator.model_copy(update=lines),
                    quote=text[kept[0].start : kept[-1].end],
                    context=text[near[0].start : near[-1].end],
                )
            )

    def _add_new(self, statements: list[SourceStatement]) -> list[SourceStatement]:
        new = [each for each in self._unknown(statements) if spelled([each]) not in self.old_words]
        self.found.new += new
        return new

    def _unknown(self, statements: list[SourceStatement]) -> list[SourceStatement]:
        """Those, all of one source, that it did not have. A new source is compared with all the known ones."""
        if not statements:
            return []
        own = self.before.sources.get(statements[0].locator.name)
        known = {
            mark for seen in ([own] if own else self.before.sources.values()) for mark in seen.fingerprints.split()
        }
        return [each for each in statements if each.fingerprint not in known]

    def _statements_of(self, evidence: Evidence) -> tuple[list[SourceStatement], list[int]]:
        """The statements of a quote's passage, and the numbers of those that the quote touches."""
        locator, quote = evidence.locator, evidence.quote
        context = evidence.context if quote in evidence.context else quote
        start = context.index(quote)
        if locator.start is not None:
            locator = locator.model_copy(update={"start": locator.start - context.count("\n", 0, start)})
        statements = split_statements(context, locator, self.question)
        return statements, [
            n for n, each in enumerate(statements) if each.start < start + len(quote) and start < each.end
        ]


def _is_by_syntax(snapshot: SourceSnapshot, locator: Locator) -> bool:
    return snapshot.code is not None and is_parsed(locator)


def _whole_source(text: str, locator: Locator, question: str) -> list[SourceStatement]:
    first_line = None if locator.start is None else 1
    from_the_top = locator.model_copy(update={"start": first_line, "section": None, "symbol": None})
    return split_statements(text, from_the_top, question)


def _seen(text: str, statements: list[SourceStatement]) -> SeenSource:
    fingerprints = dict.fromkeys(each.fingerprint for each in statements)
    return SeenSource(content_hash=digest(text), fingerprints=" ".join(fingerprints))


def _distinct(statements: list[SourceStatement]) -> list[SourceStatement]:
    first: dict[tuple[str, str], SourceStatement] = {}
    for each in statements:
        first.setdefault((each.locator.name, each.fingerprint), each)
    return list(first.values())
