import pytest

from nightdesk.queuefile.file import add_item, record_result
from nightdesk.queuefile.lines import QueueItem
from nightdesk.server.watch import watched

REQUEST = (
    "| Paper | Year | URL | Priority |\n|---|---|---|---|\n| Reflexion | 2023 | arxiv.org/abs/2303.11366 | HIGH |\n"
)


@pytest.fixture
def queue(project):
    add_item(project, QueueItem("quick", "Already waiting?"))
    queue = watched(project)[0]
    assert not queue.has_new_work(project, 0)
    return queue


def test_a_new_question_counts_once_the_file_lies_still_and_until_it_is_noted(project, queue):
    add_item(project, QueueItem("quick", "New?"))
    assert not queue.has_new_work(project, 3600)
    assert queue.has_new_work(project, 0)
    assert queue.has_new_work(project, 0)
    queue.take_note(project)
    assert not queue.has_new_work(project, 0)


def test_the_flows_own_edit_does_not_start_it_again(project, queue):
    record_result(project, QueueItem("quick", "Already waiting?", marker="x", outcome="reports/a.md"))
    assert not queue.has_new_work(project, 0)


def test_only_a_new_request_in_an_analysis_document_counts(project):
    papers, document = watched(project)[1], project.root / "docs/research/analysis/notes.md"
    assert not papers.has_new_work(project, 0)
    document.parent.mkdir(parents=True)
    document.write_text("# Notes\n\nOnly prose.\n")
    assert not papers.has_new_work(project, 0)
    document.write_text(f"# Notes\n\n{REQUEST}")
    assert papers.has_new_work(project, 0)
    papers.take_note(project)
    document.write_text(f"# Notes\n\nMore prose.\n\n{REQUEST}")
    assert not papers.has_new_work(project, 0)
