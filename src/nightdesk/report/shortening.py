"""Shortens a quote for the list of sources. The evidence file and the reading room keep it whole."""

from nightdesk.documents.ranking import sentences
from nightdesk.language.terms import terms
from nightdesk.text import one_line

_SHORT, _LONGEST = 160, 280  # characters


def telling_part(quote: str, statement: str) -> str:
    """A short quote whole, and of a longer one the sentence that has most in common with the statement."""
    quote = one_line(quote)
    if len(quote) <= _SHORT:
        return quote
    stated = set(terms(statement))
    best = max(sentences(quote) or [quote], key=lambda sentence: len(stated.intersection(terms(sentence))))
    if len(best) > _LONGEST:
        best = best[:_LONGEST].rpartition(" ")[0] or best[:_LONGEST]  # at a space, so that no number is cut
    before, _, after = quote.partition(best)
    return ("… " if before else "") + best + (" …" if after else "")
