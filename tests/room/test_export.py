import pytest

from nightdesk.report.listing import evidence_path
from tests.room.samples import ANSWER, card_of, parsed, publish_orders, words


def dead_links(file):
    page = parsed(file.read_text())
    ids = set(page.xpath("//@id"))
    local = [href for href in page.xpath("//@href") if not href.startswith("https://")]
    return [href for href in local if not (href[1:] in ids if href[0] == "#" else (file.parent / str(href)).is_file())]


def test_an_export_is_one_file_with_its_quotes_and_diagram_and_says_that_it_holds_source(cli, root, report):
    ran = cli("export", "last", "-o", "out/answer.html")
    assert ran.out == "out/answer.html\n"
    assert "holds quoted source" in ran.err
    file = root / "out/answer.html"
    page = parsed(file.read_text())
    assert "reserve_stock(basket)" in words(card_of(page, "An order reserves"))
    assert page.find_class("diagram")
    assert page.xpath("//script | //link | //*[@src] | //form") == []
    assert dead_links(file) == []
    assert str(root) not in file.read_text()


def test_an_export_replaces_an_earlier_one_but_not_an_edited_one(cli, root, report):
    file = root / "reports/orders.html"
    assert cli("export", report).code == 0
    report.write_text(report.read_text() + "\nA note.\n")
    assert cli("export", report).code == 0
    file.write_text(file.read_text().replace("A note.", "Mine."))
    refused = cli("export", report)
    assert (refused.code, "--force" in refused.err) == (2, True)
    assert "Mine." in file.read_text()
    assert cli("export", report, "--force").code == 0
    assert "A note." in file.read_text()


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        ([], "Give a report"),
        (["last", "--site", "site"], "Give a report"),
        (["nothing.md"], "There is no report nothing.md"),
        (["last", "-o", "a.pdf"], "print that in a browser"),
        (["last", "-o", "reports/orders.md", "--force"], "An export is HTML"),
        (["--site", "reports/orders.md"], "is a file"),
    ],
)
def test_bad_usage_is_refused(cli, report, arguments, refusal):
    ran = cli("export", *arguments)
    assert ran.code == 2
    assert refusal in ran.err


def test_a_site_has_every_report_and_no_dead_link(cli, root, report):
    damaged = publish_orders(root, "damaged.md", "Damaged?")
    evidence_path(damaged).write_text("{")
    report.write_text(report.read_text() + "\nSee [the other](damaged.md).\n")
    ran = cli("export", "--site", "site", "--json")
    assert ran.json() == {"reports": 2, "path": "site/index.html"}
    assert "reports/damaged.md is exported without its quotes" in ran.err
    assert ANSWER in (root / "site/index.html").read_text()
    [page] = root.glob("site/orders-*.html")
    assert parsed(page.read_text()).xpath("//a[.='the other']/@href")[0].startswith("damaged-")
    assert [dead_links(file) for file in root.glob("site/*")] == [[], [], []]


def test_the_page_of_a_deleted_report_leaves_the_site_and_the_users_files_stay(cli, root, report):
    cli("export", "--site", "site")
    (root / "site/mine-0123abcd.html").write_text("Mine")
    report.unlink()
    cli("export", "--site", "site")
    assert sorted(file.name for file in root.glob("site/*")) == ["index.html", "mine-0123abcd.html"]
