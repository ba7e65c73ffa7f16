import bibtexparser
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.papers.lists.requests import cited_paper
from nightdesk.papers.metadata import bibtex, ids, titles
from nightdesk.papers.metadata.identity import IdentityIndex
from nightdesk.papers.metadata.paper import Paper


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2303.11366", "2303.11366"),
        ("arXiv:2303.11366v2", "2303.11366"),
        ("https://arxiv.org/pdf/2303.11366v4.pdf", "2303.11366"),
        ("arxiv.org/html/2303.11366v2#S3", "2303.11366"),
        ("https://doi.org/10.48550/arXiv.2303.11366", "2303.11366"),
        ("https://huggingface.co/papers/2303.11366", "2303.11366"),
        ("CoRR abs/1609.03499", "1609.03499"),
        ("math/0207249", "math/0207249"),
        ("http://arxiv.org/abs/math.GT/0309136v1", "math/0309136"),
        ("0704.0001", "0704.0001"),
        ("it costs 2303.11366 dollars", None),
        ("2313.11366", None),
        ("https://example.org/2303.11366", None),
    ],
)
def test_arxiv_ids(written, expected):
    assert ids.arxiv_id(written) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("doi:10.1038/S41467-024-48400-3.", "10.1038/s41467-024-48400-3"),
        ("(see https://doi.org/10.1016/S0140-6736(20)30183-5)", "10.1016/s0140-6736(20)30183-5"),
        ("https://link.springer.com/content/pdf/10.1007%2Fs11307-012-0572-0.pdf", "10.1007/s11307-012-0572-0"),
        ("https://www.biorxiv.org/content/10.1101/2020.01.01.123456v2.full", "10.1101/2020.01.01.123456"),
        ("10.48550/arXiv.2303.11366", None),
    ],
)
def test_dois(written, expected):
    assert ids.doi(written) == expected


@pytest.mark.parametrize(
    ("cited", "expected"),
    [
        ("Tiny Networks (TRM) – A. Jolicoeur-Martineau", ("Tiny Networks (TRM)", "A. Jolicoeur-Martineau", None)),
        ("ARC Without Pretraining – I. Liao et al.", ("ARC Without Pretraining", "I. Liao et al.", None)),
        ("A-Mem (Xu et al., NeurIPS 2025)", ("A-Mem", "Xu et al.", 2025)),
        ("Titans (Google, 2023)", ("Titans", None, 2023)),
        ("Tulip Agent - Using Large Tool Libraries", ("Tulip Agent - Using Large Tool Libraries", None, None)),
    ],
)
def test_a_title_is_parted_from_its_authors(cited, expected):
    assert titles.split_credit(cited) == expected


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (("", "arxiv.org/abs/2303.11366"), ("Other", "https://arxiv.org/pdf/2303.11366v2.pdf"), True),
        (("A", "https://www.ijcai.org/proceedings/2025/0022.pdf"), ("B", "ijcai.org/proceedings/2025/0022.pdf"), True),
        (("A", "https://openreview.net/forum?id=aB"), ("B", "https://openreview.net/pdf?id=aB"), True),
        (("A", "https://openreview.net/forum?id=aB"), ("B", "https://openreview.net/forum?id=cD"), False),
        (("A", "https://research.google/pubs/"), ("B", "https://research.google/pubs/"), False),
        (("A", "https://example.org/neurips2023"), ("B", "https://example.org/neurips2023"), False),
        (("Naïve Bayes & Friends!", ""), ("naive bayes and friends – A. Quill", "2303.11366"), True),
        (("Editorial", "10.1000/a"), ("Editorial", "10.1000/b"), False),
        (("One Title", "2303.11366"), ("One Title", "2303.11367"), False),
        (("UNet", ""), ("UNet++", ""), False),
        (("记忆机制", ""), ("记忆模型", ""), False),
        (("A-Mem: Agentic Memory", ""), ("A-MEM", ""), True),
    ],
)
def test_identity(one, other, same):
    index = IdentityIndex()
    index.add(cited_paper(one[0], [one[1]]), "known")
    assert (index.find(cited_paper(other[0], [other[1]])) == "known") is same


@given(st.text(), st.lists(st.text(), max_size=3), st.text(), st.text())
def test_any_metadata_gives_one_bibtex_entry_that_parses(title, authors, venue, url):
    paper = Paper(title=title + "} @misc{x, @book(", authors=authors, venue=venue, urls=[url], year=2020)
    library = bibtexparser.parse_string(bibtex.entry(paper))
    assert (len(library.blocks), library.entries[0]["year"]) == (1, "2020")


def test_et_al_is_bibtex_s_others():
    entry = bibtex.entry(Paper(title="Notes", authors=["I. Liao et al."], year=2025))
    assert entry.startswith("@misc{liao2025notes,")
    assert "author = {I. Liao and others}" in entry


def test_latex_in_a_title_stays_text():
    entry = bibtex.entry(Paper(title=r"100% \input{x} & more", authors=["Research and Co"], arxiv_id="2303.11366"))
    assert r"100\% \textbackslash{}input\textbraceleft{}x\textbraceright{} \& more" in entry
    assert "author = {{Research and Co}}" in entry
    assert "eprint = {2303.11366}" in entry


@pytest.mark.parametrize(
    ("venue", "kind", "year"),
    [
        ("ICLR 2018", "inproceedings", 2018),
        ("OSDI '18", "inproceedings", 2017),
        ("Neural Information Processing Systems", "inproceedings", 2017),
        ("Proceedings of ACL, pages 2019-2020", "inproceedings", 2017),
        ("TMLR 2018", "article", 2017),
        ("Nature 2018", "article", 2017),
        ("Proceedings of the National Academy of Sciences", "article", 2017),
        ("CoRR", "misc", 2017),
    ],
)
def test_the_venue_decides_the_kind_of_entry(venue, kind, year):
    [entry] = bibtexparser.parse_string(bibtex.entry(Paper(title="Notes", year=2017, venue=venue))).entries
    assert (entry.entry_type, entry["year"]) == (kind, str(year))


@pytest.mark.parametrize(
    ("title", "short"),
    [("Neural Machine Translation", "Neural…"), ("Neural Nets", "Neural Nets"), ("译" * 20, "译" * 11 + "…")],
)
def test_a_long_title_is_cut_after_a_word(title, short):
    assert titles.shortened(title, 12) == short
