"""Links a report to a follow-up of it."""

from pathlib import Path

from nightdesk.decoding import decode
from nightdesk.report.addresses import Links
from nightdesk.report.evidence_file import ReportLink, read_evidence
from nightdesk.report.listing import evidence_path
from nightdesk.report.words import Words
from nightdesk.settings.project import Project
from nightdesk.storage.files import edit_file, write_file
from nightdesk.text import digest, inline, link


def add_follow_up(project: Project, report: Path, follow_up: ReportLink) -> None:
    """Add a last line to the report, and note the follow-up in its evidence file. Safe to run twice."""
    record = read_evidence(report)
    address = Links(report.parent, project.root).to_file(project.root / follow_up.report)
    line = f"- **{inline((record.words or Words()).follow_up)}:** {link(follow_up.question, address)}"

    def with_line(data: bytes) -> bytes:
        decoded = decode(data, report)
        newline = "\r\n" if "\r\n" in decoded.text else "\n"
        before = decoded.text.replace(line + newline, "")
        after = before + ("" if before.endswith("\n") else newline) + line + newline
        if digest(before) == record.report_hash:  # else the user has edited it, and that must stay known
            record.report_hash = digest(after)
        return decoded.bom + after.encode(decoded.encoding, errors="xmlcharrefreplace")

    if follow_up not in record.follow_ups:
        edit_file(project, report, with_line)
        record.follow_ups.append(follow_up)
        write_file(evidence_path(report), record.to_json())
