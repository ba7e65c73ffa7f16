"""Turns requests into pending records and open tasks. It needs no network, and repeating it changes nothing."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nightdesk.errors import InputError
from nightdesk.papers.lists.lists import read_requests
from nightdesk.papers.lists.requests import PaperRequest
from nightdesk.papers.metadata import ids
from nightdesk.papers.metadata.identity import IdentityIndex
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.registry.file import PRIORITIES, Record, Registry, edit_registry, read_registry
from nightdesk.papers.registry.records import fields_of, index_of, placeholder_title
from nightdesk.papers.registry.task_file import open_tasks
from nightdesk.settings.project import Project
from nightdesk.settings.schema import Priority
from nightdesk.text import count

log = logging.getLogger(__name__)

MOST_TASKS_AT_ONCE = 50
_WARNINGS_SHOWN = 20


@dataclass
class ListedPaper:
    """One paper, however often its file names it."""

    mentions: list[PaperRequest]
    note: str | None = None
    file: str | None = None

    @property
    def paper(self) -> Paper:
        """All that its mentions say of the paper, under the fullest title."""
        paper, *others = sorted((mention.paper for mention in self.mentions), key=lambda paper: -len(paper.title))
        for other in others:
            paper = paper.filled_from(other)
        return paper

    def priority(self, default: Priority) -> Priority:
        given = [mention.priority for mention in self.mentions if mention.priority]
        unsaid: Priority = default if any(mention.asked for mention in self.mentions) else "LOW"
        return min(given, key=PRIORITIES.index, default=unsaid)


@dataclass
class ImportResult:
    new: list[Record] = field(default_factory=list)
    known: list[Record] = field(default_factory=list)
    linked: list[Record] = field(default_factory=list)
    """Known papers for which the file now gives a link."""
    merged: int = 0
    """Mentions that repeated a paper of the same file."""
    warnings: list[tuple[int, str]] = field(default_factory=list)


def import_file(
    project: Project, path: Path, priority: Priority | None = None, *, dry_run: bool = False
) -> ImportResult:
    requests, name = read_requests(path), project.relative(path)
    warnings = sorted(requests.warnings)
    for line, message in warnings[:_WARNINGS_SHOWN]:
        log.warning("%s, line %d: %s", name, line, message)
    if len(warnings) > _WARNINGS_SHOWN:
        log.warning("%s: %s more; --json lists them all.", name, count(len(warnings) - _WARNINGS_SHOWN, "warning"))
    wanted = merge(requests.found)
    intake = register(project, wanted, name, priority, dry_run=dry_run)
    intake.merged, intake.warnings = len(requests.found) - len(wanted), warnings
    return intake


def import_analyses(project: Project, *, dry_run: bool = False) -> list[Record]:
    """The new records from all analysis documents. One that cannot be read does not stop the others."""
    patterns = [f"{pattern}/*" if pattern.endswith("**") else pattern for pattern in project.config.analysis_patterns]
    paths = sorted({path for pattern in patterns if pattern for path in project.root.glob(pattern) if path.is_file()})
    summaries, new = project.root / project.config.summary_output_dir, []
    for path in paths:
        if path.parent == summaries and path.name.endswith("-summary.md"):  # their references are not requests
            continue
        try:
            new += import_file(project, path, dry_run=dry_run).new
        except InputError as error:
            log.warning("%s", error)
    log.info("Read %s: %s.", count(len(paths), "analysis document"), count(len(new), "new paper"))
    return new


def merge(requests: Sequence[PaperRequest]) -> list[ListedPaper]:
    """Group the requests by paper, in the order of first mention.

    Bare short names are matched last, when every full title is known.
    """
    index: IdentityIndex[ListedPaper] = IdentityIndex()
    wanted = []
    for request in sorted(requests, key=_is_bare_short_name):
        same = index.find(request.paper)
        if not same:
            same = ListedPaper([])
            wanted.append(same)
        same.mentions.append(request)
        index.add(request.paper, same)
    return sorted(wanted, key=lambda each: min(mention.line for mention in each.mentions))


def _is_bare_short_name(request: PaperRequest) -> bool:
    return not request.paper.url and len(request.paper.title.split()) < 3


def register(
    project: Project,
    wanted: Sequence[ListedPaper],
    source: str,
    priority: Priority | None = None,
    *,
    dry_run: bool = False,
) -> ImportResult:
    """Add the papers that are new. Tasks are written first: after a crash in between, the repeat adopts them."""

    def classify(registry: Registry) -> ImportResult:
        intake, index = ImportResult(), index_of(registry.records)
        for each in wanted:
            paper = each.paper
            retitled = (paper.model_copy(update={"title": mention.paper.title}) for mention in each.mentions[:20])
            if known := next(filter(None, map(index.find, [paper, *retitled])), None):
                intake.known.append(known)
                if known.status in ("pending", "failed") and _gives_first_link(known, paper):
                    intake.linked.append(
                        registry.update(known, urls=paper.urls, status="pending", error=None, attempts=None)
                    )
                continue
            title = paper.title or placeholder_title(paper)
            record = Record(registry.new_id(title, paper.year), title, urls=paper.urls, **fields_of(paper))
            record.priority = priority or each.priority(project.config.default_priority)
            record.source_doc, record.note, record.file = source, each.note, each.file
            intake.new.append(record)
        return intake

    def add(registry: Registry) -> ImportResult:
        intake = classify(registry)
        tasks = _open_tasks(project, registry, intake.new) if len(wanted) <= MOST_TASKS_AT_ONCE else {}
        for record in intake.new:
            record.task_id = tasks.get(record.id)
            registry.add(record)
        return intake

    preview = classify(read_registry(project))
    if dry_run or not (preview.new or preview.linked):
        return preview
    return edit_registry(project, add)


def _gives_first_link(record: Record, paper: Paper) -> bool:
    has_source = record.file or any(map(ids.url_key, record.urls))
    return not has_source and any(map(ids.url_key, paper.urls))


def with_task(project: Project, registry: Registry, record: Record) -> Record:
    """The record with a task. A paper from a long list gets its task only when work on it starts."""
    if record.task_id:
        return record
    return registry.update(record, task_id=_open_tasks(project, registry, [record]).get(record.id))


def _open_tasks(project: Project, registry: Registry, records: list[Record]) -> dict[str, str]:
    taken = {record.task_id for record in registry.records if record.task_id}
    return open_tasks(project, records, taken) if project.config.tasks else {}
