import pytest

from nightdesk.papers.metadata.paper import Paper
from tests.papers.samples import made_up
from tests.support.loopback import Response


@pytest.fixture
def notebook(scholar):
    cited = [made_up(f"Earlier Work {n}", f"2201.{n:05}", citation_count=n) for n in range(1, 6)]
    paper = scholar.add(made_up("Notebook: Notes", "2301.00001"), references=[Paper(title="A Stray Footnote"), *cited])
    scholar.add(made_up("Later Work", doi="10.1000/later"), references=[paper])
    scholar.page_size = 2
    return paper


@pytest.mark.parametrize("source", ["semanticscholar", "openalex"])
def test_related_follows_every_page(cli, files, notebook, monkeypatch, source):
    monkeypatch.setenv("NIGHTDESK_PAPER_SOURCES", f"arxiv,{source}")
    found = cli("papers", "related", "Notebook", "-k", 2, "--add", "--json").json()
    assert [each["title"] for each in found["references"] + found["citations"]] == [
        "Earlier Work 5",
        "Earlier Work 4",
        "Later Work",
    ]
    assert found["totals"] == {"references": 6, "citations": 1}
    assert [(record["status"], record["priority"]) for record in files.records()] == 3 * [("pending", "LOW")]
    assert (
        "Earlier Work 5 (Quill et al., 2023, arXiv:2201.00005), 5 citations [pending]"
        in cli("papers", "related", notebook.url).out
    )


def test_related_rides_out_a_429_and_else_asks_the_next_source(cli, notebook, scholar):
    refusals = [Response({"message": "Too Many Requests"}, 429)]
    scholar.interfere = lambda request: refusals.pop() if refusals and request.query.get("offset") == "2" else None
    assert "It cites 6 papers, says Semantic Scholar" in cli("papers", "related", "2301.00001", "--references").out
    scholar.interfere = lambda request: Response("", 429) if "semanticscholar" in request.path else None
    assert "cited by 1 paper, says OpenAlex" in cli("papers", "related", "2301.00001", "--citations").out


def test_related_never_passes_a_broken_list_off_as_whole(cli, notebook, scholar):
    scholar.interfere = lambda request: (
        Response("", 429) if "/api" not in request.path and request.query.get("offset") != "0" else None
    )
    ran = cli("papers", "related", "2301.00001", "--references")
    assert ("at least 2 papers" in ran.out, "incomplete" in ran.err) == (True, True)
    scholar.interfere = lambda request: Response("", 429)
    assert cli("papers", "related", "2301.00001", "--citations").code == 3


def test_discover_ranks_by_the_library_says_why_and_never_offers_twice(cli, files, scholar, prefect_server):
    subjects = ["Episodic memory retrieval", "Chess openings", "Episodic memory decay", "Crop yields", "Tax law"]
    for n, subject in enumerate(subjects):
        scholar.add(made_up(f"{subject} for agents", f"2301.{n:05}", abstract=f"{subject}.", categories=["cs.AI"]))
    scholar.add(made_up("Episodic memory in agents of decay", "2301.00009", categories=["q-bio.NC"]))
    cli("papers", "from-reflection", files.write("list.txt", "2301.00000"))
    assert cli("papers", "discover").code == 2
    files.write("nightdesk.yaml", "topics: [agents]\ncategories: [cs.ai]")
    [pick] = cli("papers", "discover", "-k", 1, "--json").json()["papers"]
    assert pick["title"] == "Episodic memory decay for agents"
    assert "Episodic memory retrieval for agents" in pick["why"]
    assert files.records()[1].items() >= {"status": "pending", "priority": "LOW", "note": pick["why"]}.items()
    files.registry.unlink()
    later = cli("papers", "discover", "-k", 10, "--dry-run", "--json").json()["papers"]
    assert {each["arxiv_id"] for each in later} == {"2301.00000", "2301.00001", "2301.00003", "2301.00004"}
    assert files.records() == []
