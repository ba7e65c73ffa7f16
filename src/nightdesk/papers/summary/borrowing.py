"""Reuses a summary from another project's library, with its evidence but without what it says of that project."""

import logging
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote, unquote

from nightdesk.decoding import read_text
from nightdesk.errors import InputError
from nightdesk.evidence.quotes import Evidence
from nightdesk.money import ZERO
from nightdesk.papers.fulltext import held
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.registry.file import read_registry
from nightdesk.papers.registry.records import index_of
from nightdesk.papers.summary.files import Summary, free_path, summary_here
from nightdesk.papers.summary.project import describe_project
from nightdesk.report.evidence_file import EvidenceFile, read_evidence
from nightdesk.report.listing import evidence_path
from nightdesk.settings.project import Project, other_projects
from nightdesk.settings.schema import WriterName
from nightdesk.storage.files import create_file, write_file
from nightdesk.text import digest, inline, link

log = logging.getLogger(__name__)

_MAX_BYTES = 5 * 2**20
_RELATIVE_LINK = re.compile(r"(?:(?<=\]\()|(?<=\]: )(?=\S+$))(?![a-z]+:|[#/])[^()\s#]{1,1000}", re.MULTILINE)
_RELEVANCE = re.compile(r"^## Relevance to .*?(?=^## |\Z)", re.MULTILINE | re.DOTALL)


def borrow(project: Project, paper: Paper, writer: WriterName) -> Summary | None:
    """Copy the paper's summary from another project's library, unless `writer` would write a better one."""
    for library in other_projects(project):
        try:
            theirs = _summary_in(library, paper)
            if not theirs or (theirs.writer == "extractive" and writer != "extractive"):
                continue
            copy = _SummaryCopy(library, theirs, project, free_path(project, paper))
            if copy.write():
                log.info("Reused the summary in the library %s.", library.root)
                return replace(theirs, path=copy.path)
        except InputError as error:
            log.warning("The library %s is left out: %s", library.root, error)
    return None


def _summary_in(library: Project, paper: Paper) -> Summary | None:
    record = index_of(read_registry(library).records).find(paper)
    path = (library.root / ((record and record.summary_path) or "")).resolve()
    found = Summary.at(path) if path.suffix == ".md" and path.is_file() else summary_here(library, paper)
    return found if found and found.path.resolve().is_relative_to(library.root) else None


@dataclass(frozen=True)
class _SummaryCopy:
    library: Project
    original: Summary
    project: Project
    path: Path

    def write(self) -> bool:
        """Write the copy and its evidence. Returns False if its name has been taken meanwhile."""
        whole = self._relinked(read_text(self.original.path, _MAX_BYTES))
        text = self._for_this_project(whole)
        if not self.original.writer:  # it has no evidence file that can be read
            return create_file(self.path, text)
        record = read_evidence(self.original.path)
        evidence = self._evidence(record, whole, text)
        kept = {entry.label for entry in evidence.sources}
        for entry in record.sources:
            if entry.label not in kept:
                text = text.replace(f"{self._relinked(entry.line)}\n", "")
        if not create_file(self.path, text):
            return False
        if self.original.unedited:
            evidence.report_hash = digest(text)
        write_file(evidence_path(self.path), evidence.to_json())
        self._hold_paper(str(evidence.extra.get("source")))
        return True

    def _for_this_project(self, text: str) -> str:
        origin = link(describe_project(self.library)[0], quote(_relative(self.original.path, self.path.parent)))
        relevance = (
            f"## Relevance to {inline(describe_project(self.project)[0])}\n\n"
            f"Not assessed. The summary in {origin} says what the paper means for that project. "
            "`nightdesk papers url --fresh` writes one for this project.\n\n"
        )
        title, _, body = _RELEVANCE.sub(lambda _: relevance, text).lstrip().partition("\n")
        return f"{title}\n\n> Reused from {origin}, at no cost.\n{body}"

    def _evidence(self, record: EvidenceFile, whole: str, text: str) -> EvidenceFile:
        """The evidence file, cut down to the claims about the paper.

        A claim that was edited in the library stays, so that `verify` still reports the edit.
        """
        evidence = [self._relocated(each) for each in record.evidence if each.locator.traits.is_paper]
        ids, left_out = {each.id for each in evidence}, "".join(_RELEVANCE.findall(whole))
        claims = [claim.model_copy(update={"markdown": self._relinked(claim.markdown)}) for claim in record.claims]
        changes = {
            "claims": [
                claim
                for claim in claims
                if ids.issuperset(claim.cites) and (claim.markdown in text or claim.markdown not in left_out)
            ],
            "sources": [
                entry.model_copy(update={"markdown": self._relinked(entry.markdown)})
                for entry in record.sources
                if ids.issuperset(entry.cites)
            ],
            "evidence": evidence,
            "findings": [finding for finding in record.findings if ids.issuperset(finding.cites)],
            "rejected": [],
            "options": record.options | {"file": self._from_here(record.options.get("file"))},
            "cost_usd": ZERO,
            "plan": None,
            "follow_ups": [],
        }
        return record.model_copy(update=changes)

    def _hold_paper(self, source: str) -> None:
        """Copy the paper's text too, so that `verify`, `find` and `papers ask` have it offline."""
        if not held.kept(self.project.root, source) and (document := held.kept(self.library.root, source)):
            held.keep(self.project, document.model_copy(update={"origin": self._from_here(document.origin)}))

    def _relocated(self, evidence: Evidence) -> Evidence:
        locator = evidence.locator.model_copy(update={"url": self._from_here(evidence.locator.url)})
        return evidence.model_copy(update={"locator": locator})

    def _from_here(self, place: str | None) -> str | None:
        """A file of the library, named from this project's root."""
        return place if not place or "://" in place else _relative(self.library.root / place, self.project.root)

    def _relinked(self, markdown: str) -> str:
        folder = self.original.path.parent
        return _RELATIVE_LINK.sub(lambda to: quote(_relative(folder / unquote(to[0]), self.path.parent)), markdown)


def _relative(target: Path, folder: Path) -> str:
    return os.path.relpath(target, folder).replace(os.sep, "/")
