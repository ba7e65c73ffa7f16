import asyncio
import json
import os

import pytest

from nightdesk.code.corpus import Codebase, CodeCorpus
from nightdesk.code.job import areas
from nightdesk.code.recheck import file_text, search_again
from nightdesk.code.tools import grep
from nightdesk.errors import InputError
from nightdesk.text import digest
from tests.code.repositories import SHOP, call, committed, git, write

SECRET = "hunter2"


@pytest.fixture
def corpus(root, home):
    return CodeCorpus(write(root, SHOP), home)


def labels(reading):
    return [passage.locator.label for passage in reading.passages]


def test_a_survey_has_the_tree_the_file_types_and_exact_passages(corpus, root):
    committed(root, SHOP)
    survey = asyncio.run(corpus.survey("How are discounts applied?"))
    assert "6 files (py 5, md 1)" in survey.note
    assert "shop/checkout.py" in survey.note
    assert survey.passages[0].locator.symbol == "apply_discount"
    for passage in survey.passages:
        where, text = passage.locator, asyncio.run(corpus.full_text(passage.locator))
        assert passage.text == "\n".join(text.split("\n")[where.start - 1 : where.end])
        assert (where.content_hash, where.commit) == (digest(text), git(root, "rev-parse", "HEAD"))
    assert areas(survey.passages)[0] == "shop/discounts.py"
    assert "tests/test_discounts.py" not in areas(survey.passages)


def test_a_model_is_told_when_the_hits_are_weak(corpus):
    weak = asyncio.run(corpus.search("zeppelin ballast discount"))
    assert weak.passages and "weak" in weak.note and "zeppelin, ballast" in weak.note
    assert asyncio.run(corpus.search("How are discounts applied?")).note == ""


def test_parallel_readers_share_one_index(corpus):
    async def search_at_once():
        return await asyncio.gather(*(corpus.search("shipping") for _ in range(8)))

    assert {labels(reading)[0] for reading in asyncio.run(search_at_once())} == {"shop/shipping.py:1-3"}


def test_a_file_edited_during_a_run_is_quoted_as_it_now_is(corpus, root):
    asyncio.run(corpus.search("round cents"))
    write(root, {"shop/money.py": "shorter = 1\n"})
    assert asyncio.run(corpus.search("round cents")).passages[0].text == "shorter = 1"
    assert asyncio.run(corpus.meanings("money")) == []


def test_grep(corpus):
    assert labels(call(corpus, "grep", pattern=r"^def round_\w+")) == ["shop/money.py:1-2"]
    assert labels(call(corpus, "grep", pattern="SMALL", path="**/*.md", ignore_case=True)) == ["README.md:3"]
    assert call(corpus, "grep", pattern="round", path="tests/").note == "No line matches."


def test_list_outline_and_read_lines(corpus):
    assert call(corpus, "list", path="./tests").note == "tests/test_discounts.py"
    assert "29-35 function apply_discount" in call(corpus, "outline", path="shop\\discounts.py").note
    (passage,) = call(corpus, "read_lines", path="shop/money.py", start=3, end=99).passages
    assert (passage.text, passage.locator.symbol) == ("    return round(value, 2)", "round_cents")


def test_find_references_gives_callers_then_tests(corpus):
    reading = call(corpus, "find_references", name="discounts.apply_discount()")
    assert "Defined at: shop/discounts.py:29-35" in reading.note
    assert "check_out" in [passage.locator.symbol for passage in reading.passages]
    assert reading.passages[-1].locator.source == "tests/test_discounts.py"


def test_read_lines_gives_two_hundred_lines_and_says_where_it_stops(corpus, root):
    write(root, {"long.py": "".join(f"value_{number} = {'x' * 60}\n" for number in range(1, 301))})
    reading = call(corpus, "read_lines", path="long.py", start=51, end=300)
    assert sum(passage.text.count("\n") + 1 for passage in reading.passages) == 200
    assert not any(passage.score for passage in reading.passages)  # so the reader is shown them all
    assert "read on from 251" in reading.note


def test_a_search_for_what_is_absent_is_recorded_and_can_be_run_again(corpus, root, home):
    (search,) = call(corpus, "grep", pattern="__del__", path="shop").searches
    assert (search.count, search.scope, search.cut_short) == (0, "shop", False)
    assert search_again(corpus.repository, search) == search
    write(root, {"shop/new.py": "def __del__(): ..."})
    assert search_again(CodeCorpus(root, home).repository, search).matches == ["shop/new.py:1"]


@pytest.mark.parametrize("arguments", [{}, {"tool": "grep"}, {"tool": "text", "text": 1, "path": "", "where": ""}])
def test_a_damaged_search_cannot_be_run_again(corpus, arguments):
    (search,) = call(corpus, "grep", pattern="a").searches
    with pytest.raises(InputError):
        search_again(corpus.repository, search.model_copy(update={"arguments": arguments}))


def test_a_search_says_which_files_it_could_not_look_in(corpus, root):
    write(root, {"shop/blob.py": b"\0\1"})
    assert "but for 1 binary" in call(corpus, "find_references", name="round_cents").searches[0].scope


def test_callers_and_callees_mark_what_is_uncertain(corpus):
    callers = call(corpus, "callers", name="apply_discount")
    assert "shop/checkout.py:7 check_out calls it\n" in callers.note
    assert "return apply_discount(total, offer)" in callers.passages[0].text
    assert "apply_discount calls it (UNCERTAIN" in call(corpus, "callers", name="PercentDiscount.amount").note
    assert "line 35 calls round_cents (shop/money.py:1-3)" in call(corpus, "callees", name="apply_discount").note


def test_a_notebook_is_cited_by_cell_and_an_older_citation_is_read_as_it_was_made(corpus, root):
    saved = json.dumps({"cells": [{"cell_type": "code", "source": source} for source in ("a = 1", "b = 2")]})
    write(root, {"a.ipynb": saved})
    passages = call(corpus, "read_lines", path="a.ipynb").passages
    assert [(each.locator.label, each.text) for each in passages] == [
        ("a.ipynb, cell 1", "a = 1"),
        ("a.ipynb, cell 2", "b = 2"),
    ]
    assert digest(file_text(corpus.repository, passages[0].locator)) == passages[0].locator.content_hash
    assert file_text(corpus.repository, passages[0].locator.model_copy(update={"place": None})) == saved


def test_a_survey_names_what_was_not_read(corpus, root):
    write(root, {"shop/huge.py": "x = 1\n" * 400_000, "discounts.pdf": "%PDF", "manual.docx": "PK"})
    unread = asyncio.run(corpus.survey("How are discounts applied?")).unread
    assert [(each.source, each.might_answer) for each in unread] == [
        ("discounts.pdf", True),
        ("manual.docx", False),
        ("shop/huge.py", True),
    ]
    assert unread[-1].reason == "it is larger than 2 MB"


def test_several_repositories_are_searched_together_and_read_one_by_one(tmp_path, home):
    folders = {name: write(tmp_path / name, {"pay.py": f"def pay(): '{name}'"}) for name in ("shop", "bank")}
    both = Codebase([CodeCorpus(folder, home, f"../{name}") for name, folder in folders.items()])
    found = asyncio.run(both.search("pay"))
    assert labels(found) == ["shop/pay.py:1", "bank/pay.py:1"]
    assert "bank" in asyncio.run(both.full_text(found.passages[1].locator))
    assert call(both, "grep", pattern="bank", repository="bank").searches[0].repo == "../bank"


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("read_lines", {"path": "money.py"}, "Did you mean shop/money.py"),
        ("read_lines", {"path": "shop/money.py", "start": 9}, "has 3 lines"),
        ("grep", {"pattern": "apply("}, "not a regular expression"),
        ("grep", {"pattern": "(a{9999}){9999}"}, "too large"),
        ("find_references", {"name": "two words"}, "use grep"),
    ],
)
def test_a_refusal_says_what_to_do(corpus, tool, arguments, advice):
    with pytest.raises(InputError, match=advice):
        call(corpus, tool, **arguments)


def test_no_tool_reaches_a_secret_however_its_path_is_spelt(corpus, root, tmp_path):
    write(tmp_path, {"outside.txt": SECRET})
    committed(root, {".gitignore": "private/", ".env": f"PASSWORD={SECRET}"})
    write(root, {"private/notes.txt": SECRET})
    (root / "link.txt").symlink_to(".env")
    spellings = [".env", "./.env", "shop/../.env", "shop\\..\\.env", str(root / ".env"), ".env\0", ".en?", "link.txt"]
    spellings += ["../outside.txt", str(tmp_path / "outside.txt"), "..", "private", ".git/config", "HEAD:.env", "-p"]
    for path in spellings:
        for tool in ("read_lines", "outline", "list", "git_log", "grep"):
            with pytest.raises(InputError, match="not among the files that may be read"):
                call(corpus, tool, path=path, pattern=".")
    assert not call(corpus, "grep", pattern=SECRET).passages
    assert not call(corpus, "search", query=SECRET).passages
    assert not call(corpus, "find_references", name=SECRET).passages


def test_a_repositorys_git_config_runs_nothing(corpus, root, tmp_path):
    script = write(tmp_path, {"hook.sh": f"#!/bin/sh\ntouch {tmp_path}/ran\n"}) / "hook.sh"
    script.chmod(0o755)
    committed(root, SHOP | {".gitattributes": "* diff=x filter=x"})
    for setting in ("core.fsmonitor", "core.pager", "diff.external", "diff.x.textconv", "filter.x.clean"):
        git(root, "config", setting, str(script))
    os.utime(root / "README.md", (0, 0))
    assert asyncio.run(corpus.survey("discount")).passages
    write(root, {"shop/money.py": "changed = True"})
    assert call(corpus, "git_log").passages
    assert call(corpus, "git_search", text="round").passages
    assert call(corpus, "git_log", path="README.md", start=1, end=2).passages
    assert call(corpus, "git_blame", path="README.md", start=1, end=2).passages
    assert call(corpus, "git_show", revision="HEAD").passages
    assert call(corpus, "git_show", revision="HEAD..worktree").passages
    assert not (tmp_path / "ran").exists()


def test_a_slow_pattern_is_stopped(corpus, root, monkeypatch):
    monkeypatch.setattr(grep, "SECONDS", 0.2)
    write(root, {"a.txt": "a" * 60 + "!"})
    assert "Stopped after" in call(corpus, "grep", pattern="(a|aa)+$").note


def test_a_minified_megabyte_on_one_line_stays_out_of_every_prompt(corpus, root):
    write(root, {"app.js": "function discount(a){return a};" * 34_000})
    readings = [
        asyncio.run(corpus.survey("discount")),
        call(corpus, "grep", pattern="discount"),
        call(corpus, "read_lines", path="app.js"),
        call(corpus, "outline", path="app.js"),
        call(corpus, "find_references", name="discount"),
    ]
    assert max(len(reading.model_dump_json()) for reading in readings) < 10_000
    assert "app.js (1)" in readings[1].note
    assert "are left out" in readings[2].note


@pytest.mark.slow
def test_thousands_of_files_give_bounded_results(corpus, root):
    write(root, {f"p{n // 10}/m{n}.py": f"def handle_{n}(order):\n    return order\n" for n in range(4_000)})
    readings = [
        asyncio.run(corpus.survey("How is an order handled?")),
        call(corpus, "list"),
        call(corpus, "grep", pattern="order"),
        call(corpus, "find_references", name="order"),
    ]
    assert "4,006 files" in readings[0].note
    assert max(len(reading.model_dump_json()) for reading in readings) < 20_000


TOKENS = {
    "auth/tokens.py": 'class Token:\n    """Proves that a user has logged in."""\n    expiry = secret = None\n',
    "lexer/scan.py": 'class Token:\n    """One lexeme of the grammar."""\n    column = kind = None\n',
}


def test_a_word_with_unrelated_meanings_offers_each(corpus, root):
    write(root, TOKENS)
    found = asyncio.run(corpus.meanings("How do tokens work?"))
    assert [(meaning.path, meaning.description) for meaning in found] == [
        ("auth/tokens.py", "Proves that a user has logged in."),
        ("lexer/scan.py", "One lexeme of the grammar."),
    ]


@pytest.mark.parametrize("question", ["How do discounts work?", "How does token expiry work?", "zeppelins"])
def test_a_clear_question_has_no_meanings(corpus, root, question):
    write(root, TOKENS)
    assert asyncio.run(corpus.meanings(question)) == []
