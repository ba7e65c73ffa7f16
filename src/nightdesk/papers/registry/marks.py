"""Marks a finished paper, with a link to its summary, in the document that asked for it."""

import os
import re
from urllib.parse import quote

from nightdesk.decoding import decode
from nightdesk.papers.lists.lists import MARKDOWN, parse_requests
from nightdesk.papers.lists.markdown_spans import MARK
from nightdesk.papers.registry.file import Record
from nightdesk.papers.registry.intake import merge
from nightdesk.papers.registry.records import index_of
from nightdesk.settings.project import Project
from nightdesk.storage.files import edit_file


def mark_source(project: Project, record: Record) -> None:
    """Add the mark, once, to each line that asks for the paper. Only Markdown inside the project is marked."""
    path = (project.root / (record.source_doc or "")).resolve()
    is_own_markdown = path.suffix.lower() in MARKDOWN and path.is_relative_to(project.root) and path.is_file()
    if not (record.summary_path and is_own_markdown):
        return
    target = quote(os.path.relpath(project.root / record.summary_path, path.parent).replace(os.sep, "/"))
    index = index_of([record])

    def change(data: bytes) -> bytes:
        decoded = decode(data, path)
        lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", decoded.text)
        for wanted in merge(parse_requests(re.sub(r"\r\n?", "\n", decoded.text), path).found):
            if any(index.find(mention.paper) for mention in wanted.mentions):
                for mention in wanted.mentions:
                    lines[mention.line - 1] = _marked(
                        lines[mention.line - 1], f" ✓ [summary]({target})", decoded.encoding
                    )
        return decoded.encode("".join(lines))

    edit_file(project, path, change)


def _marked(line: str, mark: str, encoding: str) -> str:
    """The line with the mark at its end, or in its last cell if it is a table's row."""
    if MARK.search(line):
        return line
    text = line.rstrip().removesuffix("|").removesuffix("\\").rstrip()
    return text + (mark if encoding.startswith("utf") else mark.replace("✓", "&check;")) + line[len(text) :]
