"""`.openagents/tasks.jsonl`, which other tools own as much as we do. We touch only the tasks of papers."""

import logging
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nightdesk.papers.registry.file import PRIORITIES, Record
from nightdesk.settings.project import Project
from nightdesk.storage.jsonl import JsonLine, JsonLines, edit_lines, read_lines, timestamp
from nightdesk.text import inline

log = logging.getLogger(__name__)


def tasks_path(project: Project) -> Path:
    return project.root / ".openagents" / "tasks.jsonl"


def open_tasks(project: Project, records: Sequence[Record], taken: set[str]) -> dict[str, str]:
    """Give each record a task, and return their ids by record id.

    An open task of the same title is adopted unless it is `taken` by another record: a crash may have left it.
    """

    def change(lines: JsonLines) -> dict[str, str]:
        tasks = [task for _, task in _tasks(project, lines)]
        used = {str(task.get("id")) for task in tasks}
        unowned: dict[str, list[str]] = {}
        for task in reversed(tasks):
            if "id" in task and not _is_closed(task) and str(task["id"]) not in taken:
                unowned.setdefault(str(task.get("title")), []).append(str(task["id"]))
        opened = {}
        for record in records:
            if waiting := unowned.get(_title(record)):
                opened[record.id] = waiting.pop()
            else:
                opened[record.id] = _new_id(project, used)
                lines.append(_task(project, opened[record.id], record))
        return opened

    return edit_lines(project, tasks_path(project), change) if records else {}


def close_task(project: Project, task_id: str, summary_path: str, commit: str | None = None) -> None:
    """Close the task, which is safe to repeat. One that is gone stays gone; one already closed keeps its reason."""

    def change(lines: JsonLines) -> None:
        for line, task in _tasks(project, lines):
            if str(task.get("id")) != task_id:
                continue
            changes: dict[str, Any] = {}
            if not _is_closed(task):
                reason = f"Summary created at {summary_path}"
                changes = {"status": "closed", "closedAt": timestamp(), "closeReason": reason}
            commits = task.get("commits") or []
            if commit and isinstance(commits, list) and commit not in commits:
                changes["commits"] = [*commits, commit]
            if changes:
                lines.replace(line, task | changes | {"updatedAt": timestamp()})

    edit_lines(project, tasks_path(project), change)


def open_task_ids(project: Project) -> set[str]:
    tasks = _tasks(project, read_lines(project, tasks_path(project)))
    return {str(task.get("id")) for _, task in tasks if not _is_closed(task)}


def _tasks(project: Project, lines: JsonLines) -> list[tuple[JsonLine, dict[str, Any]]]:
    read = [(line, line.read()) for line in lines]
    if broken := [line.number for line, task in read if task is None]:
        where = f"{project.relative(tasks_path(project))}, line {', '.join(map(str, broken[:10]))}"
        log.warning("%s: not a whole JSON object. It is kept as it is; mend or delete it.", where)
    return [(line, task) for line, task in read if task is not None]


def _is_closed(task: dict[str, Any]) -> bool:
    return str(task.get("status")).strip().lower() == "closed"


def _title(record: Record) -> str:
    return f"Research: {record.title}"


def _new_id(project: Project, used: set[str]) -> str:
    while True:
        task_id = f"{project.config.id_prefix}-{secrets.token_hex(3)}"
        if task_id not in used:
            used.add(task_id)
            return task_id


def _task(project: Project, task_id: str, record: Record) -> dict[str, Any]:
    details = {
        "Paper": record.title,
        "Authors": record.authors,
        "Year": record.year,
        "URL": record.urls[0] if record.urls else record.file,
        "Priority": record.priority,
        "Source": record.source_doc,
        "Registry id": record.id,
    }
    listed = "\n".join(f"- **{name}:** {inline(str(value))}" for name, value in details.items() if value)
    return {
        "id": task_id,
        "title": _title(record),
        "description": f"Summarise this paper in `{project.config.summary_output_dir}/`.\n\n{listed}",
        "type": "task",
        "status": "open",
        "priority": PRIORITIES.index(record.priority) + 1,
        "labels": ["research", "paper"],
        "deps": [],
        "commits": [],
        "comments": [],
        "createdAt": timestamp(),
        "updatedAt": timestamp(),
    }
