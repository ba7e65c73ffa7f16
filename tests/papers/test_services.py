"""Optional sources, retractions and probes."""

import pytest

from nightdesk.errors import NightdeskError, Throttled
from nightdesk.papers.lookup.lookup import Lookup, NotFound
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.services.probes import paper_service_probes
from nightdesk.papers.services.retractions import Retractions
from nightdesk.settings.project import load_project
from tests.papers.samples import made_up
from tests.support.loopback import Response


def failing(*services, status=429):
    return lambda request: Response("", status) if request.path.split("/")[1] in services else None


@pytest.mark.parametrize(
    ("service", "status", "variable"),
    [("semanticscholar", 429, "SEMANTIC_SCHOLAR_API_KEY"), ("openalex", 403, "OPENALEX_API_KEY")],
)
def test_an_index_that_throttles_adds_only_a_note_to_not_found(project, scholar, service, status, variable):
    scholar.add(made_up("Notebook: Short Notes for Agents", "2301.00001"))
    scholar.interfere = failing(service, status=status)
    with pytest.raises(NotFound, match=f"is throttling.*Set {variable}") as error:
        Lookup(project).find(Paper(title="Notebook: No Notes for Agents"))
    assert [paper.arxiv_id for paper in error.value.candidates] == ["2301.00001"]


def test_a_title_waits_if_the_only_source_is_an_index_that_fails(root, scholar, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_PAPER_SOURCES", "crossref")
    scholar.interfere = failing("crossref")
    with pytest.raises(Throttled, match="Could not look"):
        Lookup(load_project(root)).find(Paper(title="Notes in Print"))


@pytest.mark.parametrize("source", ["openalex", "crossref"])
def test_an_index_tells_of_a_retraction(root, scholar, monkeypatch, source):
    monkeypatch.setenv("NIGHTDESK_PAPER_SOURCES", source)
    scholar.add(made_up("Taken Back", doi="10.1000/gone", withdrawn=True))
    scholar.add(made_up("Still Standing", doi="10.1000/fine"))
    retractions = Retractions(load_project(root))
    assert retractions.check(Paper(doi="10.1000/gone"))[0].withdrawn
    assert retractions.check(Paper(doi="10.1000/fine")) == (Paper(doi="10.1000/fine"), [])


def test_arxiv_is_asked_once_about_many_papers(project, scholar):
    scholar.add(made_up("Taken Back", "2301.00001", comment="This paper has been withdrawn"))
    scholar.add(made_up("Still Standing", "2301.00002"))
    papers, retractions = [Paper(arxiv_id="2301.00001"), Paper(arxiv_id="2301.00002")], Retractions(project)
    retractions.prefetch(papers)
    assert [retractions.check(paper)[0].withdrawn for paper in papers] == [True, False]
    assert len(scholar.requests) == 1


def test_a_service_that_fails_is_named_and_not_asked_again(project, scholar):
    scholar.interfere = failing("openalex", status=500)
    retractions = Retractions(project)
    assert [retractions.check(Paper(doi=f"10.1000/{name}"))[1] for name in "ab"] == [["OpenAlex"], ["OpenAlex"]]
    assert len(scholar.asked("/openalex")) == 1


def test_each_probe_asks_its_service_anew_and_raises_the_cause(project, scholar):
    probes = paper_service_probes(project)
    assert list(probes) == ["arXiv", "Semantic Scholar", "OpenAlex", "Crossref"]
    for probe in probes.values():
        probe()
    scholar.interfere = lambda request: Response("", 500)
    for name, probe in probes.items():
        with pytest.raises(NightdeskError, match=f"{name} has a fault"):
            probe()
