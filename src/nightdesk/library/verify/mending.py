"""Writes a revised report and its evidence file, so that a crash between the two loses nothing."""

from contextlib import suppress
from pathlib import Path

from nightdesk.decoding import decode, read_bytes
from nightdesk.library.verify.editing import Changes, Renewals
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.library.verify.revising import revise
from nightdesk.library.verify.verify import Verification
from nightdesk.report.evidence_file import MAX_BYTES
from nightdesk.report.listing import evidence_path
from nightdesk.settings.project import Project
from nightdesk.storage.files import edit_file, write_file
from nightdesk.text import digest


def mend(checker: Checker, verification: Verification, renewals: Renewals | None = None) -> Changes:
    """Mend what is free to mend. With `renewals`, also replace the stale claims, and remove those that have none."""
    project, report = checker.project, verification.report
    attempts: list[tuple[Changes, Path]] = []

    def change(data: bytes) -> bytes:
        decoded = decode(data, report)
        revision = revise(checker, verification, renewals, decoded.text)
        mended = decoded.bom + revision.text.encode(decoded.encoding, errors="xmlcharrefreplace")
        waiting = _waiting_evidence(project, report, mended)
        if revision.record != verification.record:
            write_file(waiting, revision.record.to_json())
        attempts.append((revision.changes, waiting))
        return mended

    edit_file(project, report, change)
    changes, waiting = attempts[-1]
    _put_in_place(waiting, report)
    return changes


def finish_mending(project: Project, report: Path) -> None:
    """If a mending stopped after it had changed the report, bring the evidence file up to it."""
    _put_in_place(_waiting_evidence(project, report, read_bytes(report, MAX_BYTES)), report)


def _waiting_evidence(project: Project, report: Path, content: bytes) -> Path:
    """Where the evidence file for this text of the report waits until the report has been replaced.

    Two files cannot be replaced as one. Naming it after the text lets the next refresh finish the job.
    """
    return project.state_dir() / "mending" / digest(project.relative(report), content.decode("latin-1"))


def _put_in_place(waiting: Path, report: Path) -> None:
    with suppress(FileNotFoundError):
        write_file(evidence_path(report), waiting.read_bytes())
        waiting.unlink()
