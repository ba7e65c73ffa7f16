import asyncio

import pytest

from nightdesk.errors import InputError
from nightdesk.net.fetch import FetchError
from nightdesk.settings.project import load_project
from nightdesk.text import digest
from nightdesk.web.sources import text_search
from nightdesk.web.sources.folders import list_documents
from nightdesk.web.sources.given import SourceCorpus
from nightdesk.web.sources.reread import passages_again, read_again, search_again
from tests.support.loopback import Response
from tests.support.pdfs import make_pdf
from tests.support.web import page
from tests.web.documents import names, search, use, write

PRIVATE_KEY = "-----BEGIN PRIVATE KEY-----\n" + "A" * 64


@pytest.fixture
def own(investigation):
    return lambda *given: SourceCorpus(*investigation(), given, sources=6)


def test_a_folder_gives_documents_and_names_every_other_file(root, project, tmp_path):
    unwanted = [".env", "secrets.txt", ".hidden/a.md", "node_modules/x/a.md", "a.png", "reports/queue.md", "plan.pages"]
    wanted = ["c.html", "d.docx", "a/README", "b/Paper.PDF"]
    write(root, dict.fromkeys([*unwanted, "~$d.docx", "out.md", "out.evidence.json", *wanted], "x"))
    write(tmp_path, {"outside.md": "x"})
    (root / "link.md").symlink_to(tmp_path / "outside.md")
    (root / "disguised.md").symlink_to(root / ".env")
    listing = list_documents(project, ["."])
    assert list(listing.files) == wanted
    assert sorted(each.source for each in listing.unread if each.might_answer) == ["link.md", "plan.pages"]
    named = ", ".join(each.source for each in listing.unread)
    assert all(name in named for name in (".env", "secrets.txt", ".hidden", "node_modules", "a.png", "out.md"))
    for name in (".env", "disguised.md", "out.md"):
        with pytest.raises(InputError, match="is not read"):
            list_documents(project, [name])


@pytest.mark.parametrize("others", [0, 20])
def test_files_that_cannot_be_read_are_named_and_the_rest_go_on(root, own, others):
    bad = {"key.txt": f"lock\n{PRIVATE_KEY}", "torn.docx": b"PK\x03\x04", "torn.pdf": "%PDF-1"}
    write(root / "docs", {"good.md": "A lock is taken.", **bad, **{f"{n}.md": "Other." for n in range(others)}})
    write(root, {".env": "lock=1", "other.md": "Another lock."})
    corpus = own("docs")
    reading = search(corpus, "lock")
    assert names(reading) == {"good.md"}
    assert sorted(each.source for each in reading.unread if each.might_answer) == [f"docs/{name}" for name in bad]
    for source in ("docs/key.txt", ".env", "docs/../.env", "other.md"):
        with pytest.raises(InputError, match=r"not one of the sources|private key"):
            use(corpus, "read", source=source)
    assert names(use(corpus, "read", source="docs/good.md:1")) == {"good.md"}


def test_an_empty_file_could_not_have_held_the_answer(root, own):
    write(root / "docs", {"good.md": "A lock is taken.", "empty.md": "\n"})
    (unread,) = search(own("docs"), "lock").unread
    assert (unread.source, unread.might_answer) == ("docs/empty.md", False)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("libraries writing", "A Library writes."),
        ("请问如何并发写入？", "不支持并发写入。"),
        ("Où sont les colis abîmés ?", "Un colis abîmé est repris."),
    ],
)
def test_in_a_large_folder_only_promising_files_are_extracted(root, own, query, words):
    write(root, {f"{number}.html": page("Other", f"Nothing here is number {number}.") for number in range(40)})
    write(root, {"wanted.html": page("Wanted", words * 30)})
    corpus = own(".")
    assert names(search(corpus, query)) == {"wanted.html"}
    assert list(corpus.collection.documents) == ["wanted.html"]


def test_a_section_is_read_whole_with_its_subsections_in_parts(root, own):
    long = "\n\n".join(f"Rule {number} " + "applies here. " * 70 for number in range(12))
    write(root, {"a.md": f"# Manual\n\nHello.\n\n## Locks\n\n{long}\n\n### Waiting\n\nIt waits.\n\n## Logs\n\nKept."})
    corpus = own("a.md")
    first, second = (use(corpus, "read", source="a.md", looking_for="locks", part=part) for part in (1, 2))
    assert first.note == "This is part 1 of 2."
    text = "\n\n".join(passage.text for passage in [*first.passages, *second.passages])
    assert text == f"## Locks\n\n{long}\n\n### Waiting\n\nIt waits."
    assert "Manual; Locks; Waiting; Logs" in use(corpus, "read", source="a.md").note
    with pytest.raises(InputError, match="last part is 2"):
        use(corpus, "read", source="a.md", looking_for="Locks", part=3)


def test_a_pattern_is_counted_in_every_file_and_again_later(root, project, own):
    write(root / "docs", {f"{number}.md": "Nothing." for number in range(20)})
    write(
        root / "docs", {"api/a.md": "Set the `busy`\ntimeout. The Busy timeout is 5 s.", "b.html": page("B", "Free.")}
    )
    corpus = own("docs")
    reading = use(corpus, "find_text", pattern="busy timeout")
    (found,) = reading.searches
    assert (found.count, found.scope, found.cut_short) == (2, "the 22 documents read from docs", False)
    assert names(reading) == {"a.md"}
    (in_folder,) = use(corpus, "find_text", pattern="Nothing", source="docs/api").searches
    assert in_folder.count == 0
    assert asyncio.run(search_again(project, found, online=False)) == found
    write(root / "docs", {"api/new.md": "Nothing has a busy timeout."})
    assert [asyncio.run(search_again(project, each, online=False)).count for each in (found, in_folder)] == [3, 1]


def test_a_match_in_a_heading_is_shown_with_a_passage_to_cite(root, own):
    write(root, {"a.html": page("Manual for 15.2", "Locks are taken in turn.")})
    reading = use(own("a.html"), "find_text", pattern="Manual for")
    assert [each.locator.title for each in reading.passages] == ["Manual for 15.2"]


def test_a_bad_pattern_is_refused_and_a_long_search_is_cut_short(root, own, monkeypatch):
    write(root, {"a.md": "Locks."})
    with pytest.raises(InputError, match="not a valid regular expression"):
        use(own("a.md"), "find_text", pattern="(")
    monkeypatch.setattr(text_search, "MAX_SECONDS", -1)
    assert use(own("a.md"), "find_text", pattern="lock").searches[0].cut_short


def test_a_long_text_search_says_how_far_it_is(root, own, monkeypatch, caplog):
    write(root, {"notes/a.md": "Locks.", "notes/b.md": "Keys."})
    monkeypatch.setattr(text_search, "_SECONDS_BETWEEN_NOTICES", 0)
    with caplog.at_level("INFO", "nightdesk"):
        assert use(own("notes"), "find_text", pattern="lock").searches[0].count == 1
    assert "Searched 1 of 2 documents" in caplog.text


def test_a_source_is_read_again_just_as_research_read_it(root, web, own):
    files = {
        "a.md": "Locks\r\nare slow.",
        "b.pdf": make_pdf(["Locks are taken in turn."]),
        "c.csv": "what,n\nlocks,3\n",
    }
    write(root, files)
    reading = search(own(*files, f"{web.url}/sqlite-locking"), "locks")
    locators = {passage.locator.source.rpartition("/")[2]: passage.locator for passage in reading.passages}

    def again(name, read=read_again):
        return asyncio.run(read(load_project(root), locators[name]))

    assert [digest(again(name)) for name in locators] == [locator.content_hash for locator in locators.values()]
    assert (len(locators), web.queries) == (4, [])
    write(root, {"c.csv": "what,n\nlogs,1\nlocks,3\n"})
    assert (locators["c.csv"].place, again("c.csv", passages_again)[0].locator.place) == ("row 2", "rows 2-3")
    (root / "a.md").unlink()
    web.pages = {}
    assert again("a.md") == again("sqlite-locking") == ""
    web.pages = {"/sqlite-locking": Response(status=503)}
    with pytest.raises(FetchError, match="503"):
        again("sqlite-locking")
