import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from nightdesk.code.index import index
from nightdesk.code.index.query import parse_query
from tests.code.repositories import SHOP, committed, git, write


@pytest.fixture
def locate(cli, root):
    write(root, SHOP)

    def run(question, *options):
        return [(hit["path"], hit["symbol"]) for hit in cli("locate", question, "--json", *options).json()["passages"]]

    return run


def test_json_gives_the_place_of_each_passage(cli, root):
    write(root, SHOP)
    answer = cli("locate", "Where is `round_cents` defined?", "-k", 1, "--json").json()
    assert answer["question"] == "Where is `round_cents` defined?"
    (best,) = answer["passages"]
    assert best.pop("score") > 0
    assert best == {"path": "shop/money.py", "start": 1, "end": 3, "symbol": "round_cents"}


def test_a_dash_reads_one_question_a_line(cli, root):
    write(root, SHOP)
    ran = cli("locate", "-", "--json", stdin="\ufeffshipping labels\r\n\r\nzeppelins\r\n".encode())
    answers = [json.loads(line) for line in ran.out.splitlines()]
    assert [(one["question"], bool(one["passages"])) for one in answers] == [
        ("shipping labels", True),
        ("zeppelins", False),
    ]


@pytest.mark.parametrize("arguments", [[" "], ["cart", "--repo", "nowhere"], ["cart", "-k", "0"]])
def test_bad_usage_exits_2(cli, arguments):
    assert cli("locate", *arguments).code == 2


def test_identifiers_are_split_and_stemmed(locate):
    assert locate("How are discounts applied?")[0] == ("shop/discounts.py", "apply_discount")


def test_how_many_is_no_part_of_the_subject():
    assert list(parse_query("How many times is a payment retried?").words) == ["payment", "retried"]
    assert "many" in parse_query("How are many-to-many relations stored?").words


def test_source_comes_before_documents_and_a_named_test_before_source(locate):
    assert locate("shipping labels")[:2] == [("shop/shipping.py", "shipping_label"), ("README.md", "Shipping")]
    assert locate("What does test_a_tenth_off say of discounts?")[0][1] == "test_a_tenth_off"


def test_a_caller_of_the_best_hit_beats_an_equal_match_elsewhere(locate, root):
    body = "def run(value):\n    return {}(value)  # carrier\n"
    write(root, {"a.py": body.format("label_shipping"), "z.py": body.format("shipping_label")})
    paths = [path for path, _ in locate("format an address for the carrier")]
    assert paths.index("z.py") < paths.index("a.py")


def test_text_without_spaces_is_searchable(locate, root):
    write(root, {"説明.md": "注文の合計金額を計算します。\n"})
    assert locate("合計金額はどこ？")[0][0] == "説明.md"


def test_a_name_alone_gives_its_definition_first(locate, root):
    uses = {f"use{n}.rb": f"def halt_{n}\n  halt! halt! halt!\nend\n" for n in range(5)}
    write(root, uses | {"z.rb": "def halt!(code)\n  throw code\nend\n", "z.h": "int halt(int code);"})
    assert locate("halt")[0] == locate("halt!")[0] == ("z.rb", "halt!")


def test_a_notebook_is_read_by_cell_without_its_plots(cli, root):
    plot = {"output_type": "display_data", "data": {"image/png": "A" * 3_000_000}}
    cells = [
        {"cell_type": "markdown", "source": ["Weather"]},
        {"cell_type": "code", "source": []},
        {"cell_type": "code", "source": ["def weekly_rain(days):\n", "    return sum(days)"], "outputs": [plot]},
    ]
    write(root, {"weather.ipynb": json.dumps({"cells": cells}), "torn.ipynb": '{"cells": ['})
    ran = cli("locate", "weekly rain")
    assert ran.out.split()[1:] == ["weather.ipynb,", "cell", "3", "weekly_rain"]
    assert "torn.ipynb was not read: it is not a valid notebook" in ran.err


def test_source_in_a_legacy_encoding_is_found(locate, root):
    write(
        root,
        {"Tax.java": "class Tax {\n    // 請求書の合計金額を計算し、小数点以下は切り捨てます。\n}\n".encode("cp932")},
    )
    assert locate("合計金額の計算")[0][0] == "Tax.java"


def test_several_repositories_are_ranked_together(cli, tmp_path):
    repos = [write(tmp_path / name, {"pay.py": "def pay(): ..."}) for name in ("shop", "bank")]
    found = cli("locate", "pay", "--repo", repos[0], "--repo", repos[1], "--json").json()["passages"]
    assert [(each["repo"], each["path"]) for each in found] == [("shop", "pay.py"), ("bank", "pay.py")]


def test_built_output_is_ranked_only_where_its_source_is_missing(locate, root):
    write(root, {"dist/zeppelin.js": "function zeppelin() {}"})
    assert locate("zeppelin") == [("dist/zeppelin.js", "zeppelin")]
    write(root, {"src/zeppelin.ts": "function zeppelin() {}"})
    assert locate("zeppelin") == [("src/zeppelin.ts", "zeppelin")]


def test_only_changed_files_are_parsed_again_and_the_result_is_that_of_a_fresh_index(locate, cli, root, monkeypatch):
    locate("discount")
    parsed, outline = [], index.outline
    monkeypatch.setattr(index, "outline", lambda path, text: parsed.append(path) or outline(path, text))
    write(root, {"shop/money.py": "def discount_rate(): ...", "new.py": "def best_discount(): ..."})
    (root / "shop" / "checkout.py").unlink()
    os.utime(root / "README.md")
    updated = cli("locate", "discount").out
    assert parsed == ["new.py", "shop/money.py"]
    shutil.rmtree(root / ".nightdesk")
    assert updated == cli("locate", "discount").out


@pytest.mark.parametrize("damage", [lambda data: b"not a database" * 99, lambda data: data[:5_000]])
def test_a_damaged_index_is_built_again(locate, root, damage):
    before = locate("discount")
    (path,) = (root / ".nightdesk").glob("*.db")
    path.write_bytes(damage(path.read_bytes()))
    assert locate("discount") == before


def test_an_index_of_another_version_or_from_another_checkout_is_not_opened(locate, root, tmp_path, monkeypatch):
    locate("discount")
    copy = shutil.copytree(root, tmp_path / "copy")
    locate("discount", "--repo", copy)
    monkeypatch.setattr(index, "VERSION", index.VERSION + 1)
    locate("discount")
    assert [len(list(folder.glob(".nightdesk/*.db"))) for folder in (copy, root)] == [2, 2]


def test_the_index_ignores_itself_in_git(locate, root):
    committed(root, SHOP)
    locate("discount")
    assert (root / ".nightdesk").is_dir()
    assert git(root, "status", "--porcelain") == ""


@pytest.mark.parametrize("obstacle", ["read-only", "link"])
def test_the_index_goes_under_the_home_if_it_cannot_go_in_the_repository(
    locate, root, home, tmp_path, monkeypatch, obstacle
):
    (tmp_path / "elsewhere").mkdir()
    if obstacle == "link":
        (root / ".nightdesk").symlink_to(tmp_path / "elsewhere")
    else:  # permissions do not bind root, which CI often is
        monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK or not path.is_relative_to(root))
    assert locate("discount")
    assert len(list(home.glob("indexes/*/*.db"))) == 1
    assert not [*root.glob(".nightdesk/*"), *(tmp_path / "elsewhere").iterdir()]


def run_in(root, *python_options):
    command = [sys.executable, "-P", *python_options, "-m", "nightdesk", "locate", "discount"]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True)


def test_processes_that_index_at_once_agree(root):
    write(root, SHOP | {f"more/m{number}.py": f"def discount_{number}(): ..." for number in range(200)})
    with ThreadPoolExecutor() as pool:
        (output,) = {ran.stdout for ran in pool.map(run_in, [root] * 4)}
    assert "discount" in output


def test_locate_imports_neither_prefect_nor_pydantic(root):
    imported = run_in(write(root, SHOP), "-X", "importtime").stderr
    assert "nightdesk.code.index.ranking" in imported
    assert "prefect" not in imported
    assert "pydantic" not in imported
