"""The sentences of a paper that could fill a column of a review."""

from nightdesk.papers.extractive.answer import best_sentences
from nightdesk.papers.extractive.brief import Sentence
from nightdesk.papers.extractive.sections import SectionPicker
from nightdesk.papers.fulltext.passages import PaperIndex

_PASSAGES = 8


def sentences_for_column(name: str, query: str, index: PaperIndex) -> list[Sentence]:
    """Best first. A column that is a section of a summary is filled as that is, since papers seldom use its name."""
    subject = name.lower().removeprefix("main ").removeprefix("key ").removesuffix("s")
    if subject in ("method", "approach", "contribution"):
        return SectionPicker(index.pieces).overview()
    if subject in ("result", "finding"):
        return SectionPicker(index.pieces).results(1)
    if subject == "limitation":
        return SectionPicker(index.pieces).limitations()
    return best_sentences(query, index.rank_pieces(query, _PASSAGES))
