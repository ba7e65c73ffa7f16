"""The words that say what a paper is about, and the names that it gives its own work."""

import re
from collections import Counter

from nightdesk.language.terms import terms
from nightdesk.papers.fulltext.document import Document
from nightdesk.papers.metadata import titles

_COMMONPLACE = frozenset(
    terms(
        """ability able achieve across additional allow analysis analyze approach art available base baseline benchmark
        best better call case challenge compare complex consider contrast current data dataset demonstrate describe
        different directly effective efficient enable entirely et even example existing experiment find first following
        framework function further general give good help high however important improve improvement include instead
        introduce investigate just key large larger learn like limited long look low main make many may method model
        multiple need new no not novel number obtain often one only outperform out over paper particular per perform
        performance possible present previous prior problem process propose provide recent remain require research
        result same scale second self set setting several show significant simple single small specific state still
        strong study system take task technique tell term three through time two type under upon use value variety
        various via way well wide within without work would yourself zero code return themselves"""
    )
)
_NAME = r"(?=[\w+-]*[A-Z])[A-Za-z][\w+-]{1,30}"
_INTRODUCED = re.compile(
    rf"\b(?:[Ww]e (?:propose|introduce|present|call(?: it| this)?)|called|named|dubbed|termed),? (?:the )?({_NAME})"
    rf"|\b(?:[Ww]e|[Oo]ur) [^.]{{0,30}}\b(?:propos|introduc|present|call)[^.()]{{0,120}}?"
    rf"(?:\(({_NAME})\)|, the ({_NAME}),)"
)


def keywords(document: Document, limit: int = 12) -> list[str]:
    """Words of the title and abstract that the method sections keep using, the most telling first."""
    paper = document.paper
    method = [block.text for block in document.blocks if block.role == "method" and block.kind == "text"]
    used, abstract, titled = Counter(terms(" ".join(method))), Counter(terms(paper.abstract)), terms(paper.title)
    spelled: dict[str, str] = {}
    for word in re.findall(r"[^\W\d_]{3,}", f"{paper.title} {paper.abstract}".lower()):
        for term in set(terms(word)) - _COMMONPLACE:
            spelled.setdefault(term, word)
    weight = {term: (abstract[term] + 2 * (term in titled)) * (1 + used[term]) ** 0.5 for term in spelled}
    return [spelled[term] for term in sorted(weight, key=lambda term: -weight[term])[:limit]]


def own_names(document: Document) -> list[str]:
    """Such as "Toolformer": from the title, and from the sentences in which the authors introduce their work."""
    roles = ("abstract", "introduction", "conclusion")
    text = " ".join(block.text for block in document.blocks if block.role in roles and block.kind == "text")
    introduced = [next(filter(None, groups)) for groups in _INTRODUCED.findall(text)]
    return list(dict.fromkeys(filter(None, [titles.short_name(document.paper.title), *introduced])))
