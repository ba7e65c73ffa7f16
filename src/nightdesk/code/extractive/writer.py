"""The writer that needs no model, for code. It picks the kind of brief that the question calls for."""

import asyncio
from collections.abc import Sequence

from nightdesk.code.corpus import CodeCorpus
from nightdesk.code.extractive.brief import Brief
from nightdesk.code.extractive.change import change_brief
from nightdesk.code.extractive.commits import commits_brief, is_about_history, is_about_last_commit
from nightdesk.code.extractive.passages import passages_brief
from nightdesk.code.history.changes import Change
from nightdesk.code.index.index import Snapshot
from nightdesk.engine.extractive import ExtractiveWriter
from nightdesk.engine.job import Job
from nightdesk.engine.records import Draft, Gathered, Progress, Subtask
from nightdesk.errors import InputError


class CodeBriefWriter(ExtractiveWriter):
    def __init__(self, job: Job, corpora: Sequence[CodeCorpus], question: str, style: str) -> None:
        super().__init__(job)
        self._corpora, self._question, self._style = corpora, question, style

    async def gather(self, subtask: Subtask) -> Gathered:
        brief = await asyncio.to_thread(write_brief, self._corpora, self._question, self._style)
        self.run.journal.put("brief notes", list[str], brief.notes)
        return Gathered(
            subtask=subtask,
            findings=brief.claims,
            evidence=list(brief.evidence.values()),
            examined=[each.locator for each in brief.evidence.values() if not each.search],
            searches=[self._question],
            missing=brief.shortfalls,
            problems=[] if brief.claims else brief.shortfalls,
        )

    async def write(self, progress: Progress) -> Draft:
        shortfalls = [line for gathered in progress.gathered for line in gathered.missing]
        notes = self.run.journal.get("brief notes", list[str]) or []
        return Draft(claims=progress.findings, shortfalls=shortfalls, notes=notes, own_outline=True)


def write_brief(corpora: Sequence[CodeCorpus], question: str, style: str) -> Brief:
    """With several repositories, each that has something to say gets a section, the surest first."""
    briefs = {corpus.repository.root.name: _brief_on(corpus, question, style) for corpus in corpora}
    if len(briefs) == 1:
        return briefs.popitem()[1]
    merged = Brief()
    is_answered = any(brief.claims and not brief.shortfalls for brief in briefs.values())
    for name, brief in sorted(briefs.items(), key=lambda pair: bool(pair[1].shortfalls)):
        for claim in brief.claims:
            claim.section = f"{name}: {claim.section.lower()}" if claim.section else f"In {name}"
        brief.shortfalls = [f"{name}: {line}" for line in brief.shortfalls]
        if is_answered:
            brief.notes, brief.shortfalls = [*brief.notes, *brief.shortfalls], []
        merged.extend(brief)
    return merged


def _brief_on(corpus: CodeCorpus, question: str, style: str) -> Brief:
    def write(index: Snapshot) -> Brief:
        if corpus.change:
            return change_brief(index, corpus.change)
        if is_about_last_commit(question):
            try:
                return change_brief(index, Change(corpus.history, corpus.history.resolve("HEAD")))
            except InputError as error:
                return Brief(shortfalls=[str(error)])
        if is_about_history(question):
            return commits_brief(index, corpus.history, question)
        return passages_brief(index, question, style)

    return corpus.index.use(write)
