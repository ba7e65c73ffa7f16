"""Tells the words of a question that frame it from those that a source could hold."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from nightdesk.language.terms import terms

URL = re.compile(r"https?://[^\s<>\"“”]+", re.IGNORECASE)

_SOURCE = r"(?:notes?|docs?|documents?|documentation|files?|folder|pages?|articles?|papers?|pdfs?|posts?|sources?|text)"
_OVERVIEW = re.compile(
    r"^(?:(?:please|can|could|you|give|me|write|briefly|what|are|is|what['’]s|list|an?|the|short|brief|quick)\W+){0,8}"
    r"(?:(?:summari[sz]e|sum up|tl;?dr)\b|(?:summary|overview|gist|(?:main|key) (?:point|idea|finding|takeaway)s?)"
    r"(?: of\b| in\b| from\b|\W*$))"
    r"|^what(?:['’]s| is| are| does| do)\b(?=.{1,300} (?:about|say|cover)\W*$)",
    re.IGNORECASE,
)
_FRAMING = re.compile(
    rf"\bwhat (?:do|does) (?:my|our|the|this|these) {_SOURCE} say (?:about|on)\b|"
    rf"\b(?:according to|based on) (?:my|our|the|this|these) {_SOURCE}\b|\bin (?:my|our|this|these) notes\b|"
    r"\blike i(?:['’]| a)?m (?:five|5)\b|\beli5\b|\bin (?:simple|plain) (?:terms|words|english)\b|"
    r"\b(?:thanks|thank you)(?: in advance)?\W*$|^(?:hi|hello|hey)[,!]|\bplease\b",
    re.IGNORECASE,
)
_NO_SUBJECT = re.compile(
    rf"\b(?:{_SOURCE}|say|cover|briefly|everything|(?:\d+|one|two|three|a few) (?:word|sentence|paragraph)s?)\b",
    re.IGNORECASE,
)


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def without_framing(question: str) -> str:
    """The question without words such as "give me an overview of". One that is all framing stays as it is."""
    rest = " ".join(_OVERVIEW.sub(" ", _FRAMING.sub(" ", question).strip()).split())
    return rest if terms(rest) else question


def asks_for_overview(question: str, sources: Iterable[str] = ()) -> bool:
    """Whether it asks what the sources say, and names nothing but them: "Summarise this"."""
    rest, asks = _OVERVIEW.subn(" ", _FRAMING.sub(" ", URL.sub("this", question)).strip())
    if not asks:
        return False
    names = {name for source in sources for name in (source, PurePosixPath(source).name)}
    words = [word for word in rest.split() if word.strip("\"'“”`?!,").removesuffix(".") not in names]
    return not terms(_NO_SUBJECT.sub(" ", " ".join(words)))


def urls_in(question: str) -> list[str]:
    """The URLs in a question, without the sentence's punctuation. A bracket that the URL opened is kept."""
    urls = [url.rstrip(".,;:!?'") for url in URL.findall(question)]
    return [url.removesuffix(")") if url.count(")") > url.count("(") else url for url in urls]
