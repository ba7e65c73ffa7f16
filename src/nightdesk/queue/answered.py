"""Notices queue items that a recent report already answers."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import timedelta

from nightdesk.queuefile.lines import QueueItem
from nightdesk.queuefile.markdown import Notice
from nightdesk.report.listing import list_reports
from nightdesk.settings.project import Project

RECENT = timedelta(days=7)


def answered_notices(project: Project, items: Sequence[QueueItem]) -> list[Notice]:
    if not items:
        return []
    since = project.now() - RECENT
    recent = [report for report in reversed(list_reports(project)) if report.created_at >= since]
    newest = {(report.job, _gist(report.question)): report for report in recent}
    notices = []
    for item in items:
        if report := newest.get((item.job, _gist(item.subject))):
            how = " with no model" if report.writer == "extractive" else ""
            where = project.relative(report.path)
            message = (
                f"This was answered{how} on {report.created_at:%Y-%m-%d}, in {where}. Delete the line if that will do."
            )
            notices.append(Notice(item.line, message))
    return notices


def _gist(question: str) -> tuple[str, ...] | str:
    """Its words, whatever the case, punctuation and articles."""
    words = re.findall(r"\w[\w+#]*", unicodedata.normalize("NFKC", question).casefold())
    return tuple(word for word in words if word not in ("a", "an", "the")) or question
