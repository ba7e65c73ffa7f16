"""The extractive brief on a codebase: definitions, callers, imports and tests, organised with no model."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from nightdesk.code.extractive.context import ContextSections
from nightdesk.code.extractive.cookbook import CookbookSections
from nightdesk.code.extractive.notes import Note
from nightdesk.code.extractive.sections import Sections
from nightdesk.code.extractive.study import Study
from nightdesk.code.index.index import CodeIndex, Snapshot
from nightdesk.code.index.relevance import unknown_words
from nightdesk.engine.extractive import ExtractiveWriter
from nightdesk.engine.job import Job
from nightdesk.engine.records import Criterion, Draft, Gathered, Plan, Progress, Subtask
from nightdesk.evidence.claims import Claim

Section = Callable[[], Iterator[Note]]
_HOW_TO_READ = (
    "Descriptions are the code's own docstrings and comments. Calls were traced through names and imports, so dynamic "
    "ones are missing; one marked as an inference was matched by its method's name alone."
)


class Brief(NamedTuple):
    sections: dict[str, list[Note]]
    """By heading. Empty if nothing in the repository bears on the question."""
    absent: list[str]
    """Sentences on what was not found."""


class CodeBrief(ExtractiveWriter):
    """The repository is studied once. Each subtask then hands in its share of the report's sections."""

    def __init__(self, job: Job, index: CodeIndex, query: str, style: str) -> None:
        super().__init__(job)
        self._index, self._query, self._style = index, query, style
        self._lock = asyncio.Lock()
        self._written: Brief | None = None

    async def plan(self, progress: Progress) -> Plan:
        return Plan(
            strategy="Rank definitions by the question, follow their callers, imports and tests, and quote them.",
            subtasks=[
                Subtask(objective=objective, boundaries="Leave out the other sections.", queries=[self._query])
                for objective in self._shares()
            ],
            criteria=[Criterion(id="SC1", description="code that bears on the question is quoted")],
        )

    async def gather(self, subtask: Subtask) -> Gathered:
        brief = await self._brief()
        notes = [(name, note) for name in self._shares()[subtask.objective] for note in brief.sections.get(name, [])]
        evidence = {each.id: each for _, note in notes for each in note.evidence}
        return Gathered(
            subtask=subtask,
            findings=[_claim(name, note) for name, note in notes],
            evidence=list(evidence.values()),
            examined=[each.locator for each in evidence.values()],
            searches=subtask.queries,
            missing=brief.absent,
            problems=[] if brief.sections else brief.absent,
        )

    async def write(self, progress: Progress) -> Draft:
        missing = dict.fromkeys(each for gathered in progress.gathered for each in gathered.missing)
        return Draft(claims=progress.findings, notes=[_HOW_TO_READ, *missing])

    def _shares(self) -> dict[str, list[str]]:
        """The headings that each subtask fills, by its objective."""
        headings, parts = [section.heading for section in self.job.template.writable], self.run.limits.subtasks[0]
        shares = [headings[len(headings) * at // parts : len(headings) * (at + 1) // parts] for at in range(parts)]
        return {f"Quote the code for: {', '.join(share)}": share for share in shares}

    async def _brief(self) -> Brief:
        async with self._lock:
            if self._written is None:
                work = partial(write_brief, question=self._query, style=self._style)
                self._written = await asyncio.to_thread(self._index.use, work)
            return self._written


def write_brief(index: Snapshot, question: str, style: str) -> Brief:
    study = Study(index, question)
    writers = _sections(style, study) if study.hits else {}
    unknown = ", ".join(f"“{word}”" for word in unknown_words(index, study.query)[:8])
    return Brief(
        {
            name: [note for note in write() if note.evidence or note.kind == "heading"]
            for name, write in writers.items()
        },
        [f"The repository never uses these words of the question: {unknown}."] if unknown else [],
    )


def _claim(section: str, note: Note) -> Claim:
    cites = [each.id for each in note.evidence]
    return Claim(section=section, kind=note.kind, text=note.text, cites=cites, inference=note.guessed)


def _sections(style: str, study: Study) -> dict[str, Section]:
    """What fills each heading of the style's template."""
    if style == "cookbook":
        recipe = CookbookSections(study)
        return {
            "Quick Start": recipe.quick_start,
            "Steps": recipe.steps,
            "Files to Modify": recipe.files_to_modify,
            "Patterns": recipe.patterns,
            "Pitfalls": recipe.constraints,
            "Testing": recipe.testing,
            "Related Files": recipe.related_files,
        }
    if style == "context":
        context = ContextSections(study)
        return {
            "Summary": context.summary,
            "Affected Areas": context.affected_areas,
            "Constraints": context.constraints,
            "Upstream Dependencies": context.dependencies,
            "Downstream Dependencies": context.downstream,
            "Tests": context.tests,
            "Configuration": context.configuration,
            "Prior Art": context.prior_art,
            "Open Questions": context.open_questions,
            "Next Steps": context.next_steps,
        }
    sections = Sections(study)
    return {
        "Summary": sections.summary,
        "Architecture": sections.diagram,
        "Components": sections.components,
        "Data Flow": sections.data_flow,
        "Interfaces": sections.interfaces,
        "Decisions": sections.decisions,
        "Dependencies": sections.dependencies,
        "File Map": sections.file_map,
    }
