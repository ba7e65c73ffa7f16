"""Which papers a review is over, as far as that is known without the network."""

import logging
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from nightdesk.errors import InputError
from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.held import HeldPaper
from nightdesk.papers.metadata.identity import IdentityIndex
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.registry.file import Record, read_registry
from nightdesk.papers.registry.filters import RecordFilter
from nightdesk.papers.registry.local_files import readable_file
from nightdesk.papers.registry.records import index_of, paper_of
from nightdesk.papers.resolve import PAPER_SUFFIXES, local_file, read_reference
from nightdesk.settings.project import Project
from nightdesk.text import one_line

log = logging.getLogger(__name__)


class SelectedPaper(BaseModel, frozen=True):
    """A paper that gets a row. What is not known yet is found when it is read."""

    paper: Paper = Paper()
    file: str | None = None
    """A local copy, as a path from the project."""
    held_as: str | None = None
    """Its source among the held papers, if its text is held."""

    @property
    def key(self) -> str:
        """A name that stays the same when the paper has been read, so that an interrupted review resumes."""
        paper = self.paper
        return self.file or paper.arxiv_id or paper.doi or paper.url or paper.title or self.held_as or ""

    @property
    def label(self) -> str:
        return self.paper.title or self.key


class PaperSelection(BaseModel, frozen=True):
    """The user's ways of choosing papers. They add up, except that a filter narrows `all_papers`."""

    all_papers: bool = False
    named: list[str] = []
    record_filter: RecordFilter = RecordFilter()

    @property
    def is_empty(self) -> bool:
        return not (self.all_papers or self.named or self.record_filter.is_set)


def select_papers(project: Project, selection: PaperSelection) -> list[SelectedPaper]:
    """Each chosen paper once: those that were named, in their order, and then the rest. It blocks."""
    library = _Library(project)
    chosen = [each for name in selection.named for each in library.named(name)]
    if selection.record_filter.is_set:
        chosen += map(library.of_record, selection.record_filter.apply(library.records))
    elif selection.all_papers:
        chosen += [library.of_record(record) for record in library.records if record.status == "complete"]
        chosen += map(library.of_held, library.held)
    return without_repeats(chosen)


def without_repeats(papers: list[SelectedPaper]) -> list[SelectedPaper]:
    index: IdentityIndex[SelectedPaper] = IdentityIndex()
    unique: dict[str, SelectedPaper] = {}
    for each in papers:
        name = each.held_as or each.key
        if name not in unique and not index.find(each.paper):
            unique[name] = each
            index.add(each.paper, each)
    return list(unique.values())


class _Library:
    """The project's records and held papers, each under all its names."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.records = read_registry(project).records
        self.held, _ = held.list_held(project.root)
        self._records = index_of(self.records)
        self._held: IdentityIndex[HeldPaper] = IdentityIndex()
        for each in self.held:
            self._held.add(each.paper, each)
        self._held_by_origin = {each.origin: each for each in self.held}

    def named(self, name: str) -> Iterator[SelectedPaper]:
        """The paper that a title, id, link or file names, or those in a folder."""
        if files := self._files(name):
            yield from (self._of_file(self._project.relative(path)) for path in files)
            return
        reference = read_reference(self._project, name)
        by_id = next((record for record in self.records if record.id == reference.record_id), None)
        if record := by_id or self._records.find(reference.paper):
            yield self.of_record(record)
        else:
            yield self._selected(reference.paper, None)

    def of_record(self, record: Record) -> SelectedPaper:
        return self._selected(paper_of(record), readable_file(self._project, record))

    def of_held(self, each: HeldPaper) -> SelectedPaper:
        return SelectedPaper(paper=each.paper, held_as=each.source)

    def _of_file(self, file: str) -> SelectedPaper:
        known = self._held_by_origin.get(file)
        return SelectedPaper(file=file, paper=known.paper, held_as=known.source) if known else SelectedPaper(file=file)

    def _selected(self, paper: Paper, file: str | None) -> SelectedPaper:
        known = self._held_by_origin.get(file) if file else None
        known = known or self._held.find(paper)
        return SelectedPaper(paper=paper, file=file, held_as=known.source if known else None)

    def _files(self, name: str) -> list[Path]:
        if path := local_file(self._project, name):
            return [path]
        if "/" not in name or "://" in name or len(name) > 1000:
            return []
        folder = self._project.root / Path(name).expanduser()
        if not folder.is_dir():
            return []
        entries = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$"))]
        files = [path for path in entries if path.suffix.lower() in PAPER_SUFFIXES and path.is_file()]
        if others := [path.name for path in entries if path not in files]:
            log.warning("In %s, these are not papers and are left out: %s", name, one_line(", ".join(others), 500))
        if not files:
            raise InputError(f"The folder {name} holds no paper: no file ends in {', '.join(PAPER_SUFFIXES)}.")
        return [path.resolve() for path in files]
