"""Finds a project's reports. It reads only the head of each evidence file, to stay quick."""

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from nightdesk.errors import InputError
from nightdesk.evidence.claims import Claim
from nightdesk.report.answer import answer_sentence
from nightdesk.settings.project import Project

EVIDENCE_SUFFIX = ".evidence.json"
LAST = "last"
_PUBLISHED = "published.txt"
_NOT_REPORTS = ("queue.md", "queue-archive.md", "readme.md")
_HEAD_CHARACTERS = 32_000
_LISTED_FIELDS = {"question", "created_at", "job", "status", "writer", "cost_usd"}
_NEXT_KEY = re.compile(r'\s*[{,]\s*"(\w+)"\s*:\s*')


@dataclass(frozen=True)
class Listed:
    path: Path
    question: str
    created_at: datetime
    job: str | None = None
    """None, like the rest, for a report with no readable evidence file, such as one from before nightdesk."""
    status: str | None = None
    writer: str | None = None
    cost_usd: float | None = None
    answer: str = ""
    parent: str | None = None
    """The report that it follows up on, as a path from the project."""


def evidence_path(report: Path) -> Path:
    return report.with_name(report.name.removesuffix(".md") + EVIDENCE_SUFFIX)


def report_path(path: Path) -> Path:
    """The report that an evidence file lies beside. Any other path is itself."""
    if not path.name.endswith(EVIDENCE_SUFFIX):
        return path
    bare = path.with_name(path.name.removesuffix(EVIDENCE_SUFFIX))
    return bare if bare.is_file() else bare.with_name(f"{bare.name}.md")


def named_report(path: Path) -> Path:
    """The report that a path stands for. A user may name it by its folder or its evidence file, too."""
    return report_path(path / "report.md" if path.is_dir() else path)


def resolve_report(project: Project, written: str | Path) -> Path:
    """The report that a user means: `last` for the newest, or a report, its folder or its evidence file.

    A relative path is from the project.
    """
    if str(written) != LAST:
        return named_report(project.root / Path(written).expanduser())
    newest = next(iter(checkable_reports(project)), None)
    if newest is None:
        raise InputError(f"There is no last report: {project.root} has none yet. Ask a question first.")
    return newest


def note_published(project: Project, report: Path) -> None:
    """Remember a report, in case it lies outside the usual folders."""
    with (project.state_dir() / _PUBLISHED).open("a", encoding="utf-8", errors="replace") as file:
        file.write(f"{project.relative(report)}\n")


def list_reports(project: Project) -> list[Listed]:
    """Every report of the project, newest first."""
    listed = (describe_report(path) for path in possible_reports(project) if path.is_file())
    return sorted(listed, key=age_order, reverse=True)


def age_order(listed: Listed) -> tuple[datetime, int, Path]:
    """What reports are sorted by, oldest first."""
    return listed.created_at, listed.path.stat().st_mtime_ns, listed.path


def possible_reports(project: Project) -> set[Path]:
    """Every path at which a report lies, or did while its evidence file stayed."""
    return set(_candidates(project))


def checkable_reports(project: Project) -> list[Path]:
    """The reports that have an evidence file, without a standing question's earlier versions, which stay as written."""
    reports = [listed for listed in list_reports(project) if evidence_path(listed.path).is_file()]
    superseded = {(project.root / listed.parent, listed.question) for listed in reports if listed.parent}
    return [listed.path for listed in reports if (listed.path, listed.question) not in superseded]


def missing_reports(project: Project) -> list[Path]:
    """The reports that were renamed or deleted while their evidence file stayed."""
    return sorted(path for path in possible_reports(project) if not path.exists() and evidence_path(path).is_file())


def _candidates(project: Project) -> Iterator[Path]:
    root = project.root
    yield from (path for path in root.glob("reports/*.md") if path.name.lower() not in _NOT_REPORTS)
    yield from root.glob("agents/sessions/*/research/*/report*.md")
    yield from (root / project.config.summary_output_dir).glob("*.md")
    for folder in ("reports/**", "agents/sessions/*/research/*"):
        yield from map(report_path, root.glob(f"{folder}/*{EVIDENCE_SUFFIX}"))
    yield from map(report_path, (root / project.config.summary_output_dir).glob(f"*{EVIDENCE_SUFFIX}"))
    with suppress(OSError):
        published = (root / ".nightdesk" / _PUBLISHED).read_text(encoding="utf-8", errors="replace")
        yield from (root / line for line in published.split("\n") if line and evidence_path(root / line).is_file())
    with suppress(OSError, subprocess.SubprocessError):  # a fresh clone knows them only through git
        command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--", f"*{EVIDENCE_SUFFIX}"]
        tracked = subprocess.run(command, cwd=root, capture_output=True, timeout=20, check=False).stdout
        yield from (report_path(root / name) for name in tracked.decode(errors="replace").split("\0") if name)


def describe_report(path: Path) -> Listed:
    try:
        head = _head(evidence_path(path))
        first_claims = map(Claim.model_validate, head.get("claims", []))
        return Listed(
            path,
            question=head["question"],
            created_at=datetime.fromisoformat(head["created_at"]).astimezone(),
            job=head["job"],
            status=head["status"],
            writer=head["writer"],
            cost_usd=head["cost_usd"],
            answer=head.get("answer") or answer_sentence(first_claims, {}),
            parent=head["parent"]["report"] if head.get("parent") else None,
        )
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return Listed(path, _title(path), datetime.fromtimestamp(int(path.stat().st_mtime)).astimezone())


def _head(path: Path) -> dict[str, Any]:
    """The fields that a listing needs, in whatever order and layout the file has them."""
    with path.open(encoding="utf-8-sig") as file:
        text = file.read(_HEAD_CHARACTERS)
        fields = _leading_fields(text)
        if fields.keys() >= _LISTED_FIELDS:
            return fields
        return dict(json.loads(text + file.read()))


def _leading_fields(start: str) -> dict[str, Any]:
    """Parse the start of a JSON object, as far as its first claim, which gives the answer of a format 1 report."""
    fields: dict[str, Any] = {}
    decoder, position = json.JSONDecoder(), 0
    with suppress(ValueError):  # a value is cut off
        while key := _NEXT_KEY.match(start, position):
            if key[1] == "claims":
                fields["claims"] = [decoder.raw_decode(start, start.index("{", key.end()))[0]]
                break
            value, position = decoder.raw_decode(start, key.end())
            if position < len(start):  # else a number may have lost its last digits
                fields[key[1]] = value
    return fields


def _title(path: Path) -> str:
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        headings = [line for line in file.read(4000).splitlines() if line.startswith("# ")]
        return headings[0][2:].strip() if headings else path.stem
    return path.stem
