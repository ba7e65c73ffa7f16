"""Tells a PDF's headings and captions from its prose, by their type and their numbers."""

import re
from itertools import takewhile

from nightdesk.documents.pdf import PdfLayout
from nightdesk.documents.pdf_glyphs import PdfLine
from nightdesk.papers.fulltext.document import role_of
from nightdesk.papers.fulltext.pdf_tables import cells

ABSTRACT = re.compile(r"(?i:a ?b ?s ?t ?r ?a ?c ?t)\b[\s.:—–-]*")
CAPTION = re.compile(r"(?i:(table|figure|fig\.?)) ?[A-Z]?[\dIVX]{1,4}(\.\d+)?( ?[:.|]|$| (?=[A-Z][a-z]+ ))")
NUMBERED = re.compile(r"(\d{1,2}|[A-H]|[IVX]{1,4})((?:\.\d{1,2}){0,3})\.? [A-Z“\"]")
STANDARD_HEADING = re.compile(
    r"references|bibliography|acknowledge?ments?|introduction|conclusions?|(materials and )?methods|results|discussion"
    r"|limitations|related work|appendix",
    re.IGNORECASE,
)
_MINOR_WORDS = {"a", "an", "and", "as", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "via", "with"}


class Headings:
    def __init__(self, layout: PdfLayout) -> None:
        self._body = layout.body_size
        lines = [line for page in layout.pages for line in page.lines]
        self._numbered = any(NUMBERED.match(line.text) and role_of(line.text) == "introduction" for line in lines[:400])
        words = {word.text.strip(".,:;()") for line in lines if not line.text.isupper() for word in line.words}
        self._acronyms = {w.lower(): w for w in sorted(words) if w[1:] != w[1:].lower() and w.lower() not in words}

    def level(self, group: list[PdfLine], past_body: bool = False) -> int | None:
        """How deep a heading is, from 1, or None if the lines are not one."""
        text, size = " ".join(line.text for line in group), group[0].size
        if len(group) > 2 or len(text) > 120 or size < self._body - 1.1 or not re.search(r"[A-Za-z]{3}", text):
            return None
        if len(cells(group[0], 2.2)) > 1 or CAPTION.match(text) or text[-1] in ",;" or re.search("[=−⊤]", text):
            return None
        bold, large = group[0].words[0].bold and all(line.words[-1].bold for line in group), size > self._body + 0.9
        marked = bold or large or text.isupper()
        if number := NUMBERED.match(text.upper() if bold and large and text[0].isdigit() else text):
            lettered = number[1].isalpha() and not number[2] and not re.fullmatch("[IVX]+", number[1])
            minor = number[2] or (lettered and text[1] == "." and not past_body)
            plain = minor and len(group) == 1 and len(text) < 60 and "." not in text[number.end() :]
            if plain or (marked and (text[-1] != "." or large)):
                depth = 1 + number[2].count(".")
                return depth + 1 if lettered and not past_body else depth  # before the appendix, A is a subsection
        if marked and STANDARD_HEADING.fullmatch(text):
            return 1 if large or not self._numbered or role_of(text) == "appendix" else 4
        if not text[0].isupper() or text[-1] in ".:" or len(cells(group[0], 1)) > 1 or size < self._body - 0.1:
            return None
        if size > self._body + 1 and (bold or not self._numbered):
            return 1
        return (4 if self._numbered else 2) if bold and len(group) == 1 else None

    def cased(self, text: str) -> str:
        """A heading in capitals, as the paper spells its words elsewhere."""
        if not text.isupper():
            return text
        words = re.split(r"([^\W\d_]+(?:['’]S)?)", text)
        for number in range(1, len(words), 2):
            word = words[number].lower()
            if word in _MINOR_WORDS and number > 1 and not re.search("[:.]", words[number - 1]):
                words[number] = word
            elif not re.fullmatch("[ivx]+", word):
                words[number] = self._acronyms.get(word, word.capitalize())
        return "".join(words)


def run_in_heading(line: PdfLine) -> str:
    """The bold words that open a paragraph, if they are a heading and not the start of its first sentence."""
    bold = " ".join(word.text for word in takewhile(lambda word: word.bold, line.words))
    is_heading = re.fullmatch(r"([\d.]+ )?[A-Z][A-Za-z][\w :.,?()+&’/-]+", bold, re.ASCII)
    return bold if is_heading and line.text[len(bold) + 1 :][:1].isupper() else ""
