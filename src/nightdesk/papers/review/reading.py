"""Gets the text of a paper that a review has selected."""

import asyncio

from nightdesk.errors import Deferred, InputError, OverBudget, Throttled, TransientError
from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.document import Document
from nightdesk.papers.fulltext.reading import read_paper
from nightdesk.papers.lookup.lookup import Lookup, NotFound
from nightdesk.papers.resolve import read_reference
from nightdesk.papers.review.selection import SelectedPaper
from nightdesk.settings.project import Project


async def read_selected(project: Project, selected: SelectedPaper, *, offline: bool) -> Document:
    """The fullest text that can be had. If there is none, the document has no blocks, and its problems say why.

    It raises if trying again may help. Only arXiv's throttling defers the whole review, as it would hit most papers.
    """
    kept = await asyncio.to_thread(held.kept, project.root, selected.held_as) if selected.held_as else None
    has_file = selected.file and (project.root / selected.file).is_file()
    if kept and not has_file and (kept.is_full or offline):
        return kept
    try:
        document = await _read(project, selected, offline)
    except OverBudget:
        raise
    except (NotFound, InputError) as error:
        return kept or _unread(selected, str(error).partition(" The closest are:")[0])
    except (TransientError, Deferred) as error:
        if kept:
            return kept
        if selected.paper.arxiv_id or not isinstance(error, Throttled | Deferred):
            raise
        raise TransientError(str(error)) from None
    return document if document.blocks or not kept else kept


async def _read(project: Project, selected: SelectedPaper, offline: bool) -> Document:
    paper = selected.paper
    if selected.file and (project.root / selected.file).is_file():
        reference = await asyncio.to_thread(read_reference, project, str(project.root / selected.file))
        paper = reference.paper.filled_from(paper)
    elif offline:
        raise InputError("Its text is not held, and the review was made offline.")
    elif not (paper.abstract and paper.url):
        paper = await asyncio.to_thread(Lookup(project).find, paper)
    return await read_paper(project, paper, selected.file, offline=offline)


def _unread(selected: SelectedPaper, problem: str) -> Document:
    return Document(paper=selected.paper, coverage="abstract", origin=selected.file or "", problems=[problem])
