"""What one line, cell or list item says of a paper: its links, its title, its priority and its authors."""

import re

from nightdesk.papers.lists.markdown_spans import Inline, MarkdownLink
from nightdesk.papers.lists.requests import cited_paper, read_priority, urls_in, words_around_urls
from nightdesk.papers.metadata import ids, titles
from nightdesk.papers.metadata.identity import ids_differ
from nightdesk.papers.metadata.paper import Paper
from nightdesk.settings.schema import Priority
from nightdesk.text import one_line

_LABEL = re.compile(
    r"(?:(?:the|this|that|our|a|full|original|see|read|download|research|recent|tech|technical) )*"
    r"(?:papers?|pdf|link|url|here|abs|abstract|html|preprint|arxiv|doi|openreview|source|report|article|study|work|"
    r"\d+|v\d+|)(?: link| page| pdf)?"
)
_FIELD = re.compile(r"([\w -]{1,25}):(?= |$)")
_DESCRIBES = {"published", "venue", "citation", "cited", "version"}
_TAG = re.compile(r"[(\[]([^()\[\]]{1,20})[)\]]|\b(?i:priority):? (\w+)|(?:^|[-–—:,] )(HIGH|MEDIUM|LOW)\b")
_GIVES_REASON = re.compile(r" [-–—]{1,2} | ?— ?")
_LEAD_IN = re.compile(r"^(?:\[[ xX]\] |\[\d{1,4}\] |\d{1,4}[.)] |[•·▪◦] ?)")
_CREDIT = re.compile(r"\([^()]{0,80}\b(?:19|20)\d\d[a-z]?\)")
_APA = re.compile(
    r"(?P<who>[\w'’ -]{2,40}), [^\W\d_a-z]\.[^()]{0,500}\((?:1[6-9]|20)\d\d[a-z]?\)\. "
    r"(?P<title>.+?)(?:\.? https?://|\. |\.?$|(?<=[?!]) )"
)
_PLACEHOLDER = re.compile(r"(?:none|nothing)(?: yet| so far| for now| identified| found| needed)?|n a|tb[acd]|todo")
_PUNCTUATION = " -–—:,;|([<"


def linked_papers(span: Inline, *, titled: bool, in_prose: bool = False) -> list[Paper]:
    """The papers that a span links to. If `titled`, its own words name a paper whose link is only a label."""
    links = [link for link in all_links(span) if ids.is_paper_link(link.url)]
    links += [MarkdownLink("", mention) for mention in mentioned_ids(span, in_prose)]
    papers = join_labels(
        [cited_paper("" if is_label(link.text) else link.text.strip(_PUNCTUATION), [link.url]) for link in links]
    )
    if titled and len(papers) == 1 and not papers[0].title:
        return [papers[0].filled_from(cited_paper(own_title(span)))]
    return papers


def all_links(span: Inline) -> list[MarkdownLink]:
    return [*span.links, *(MarkdownLink("", url) for url in urls_in(span.unlinked))]


def mentioned_ids(span: Inline, in_prose: bool = False) -> list[str]:
    """Ids without a link: those that begin the text and, in a list, those marked "arXiv:" or "doi:"."""
    text, found = words_around_urls(_LEAD_IN.sub("", span.unlinked)), []
    for word in re.split(r"[\s,;]+", re.sub(r"(?i)\b(arxiv|doi): ", r"\1:", text.strip())):
        if not (ids.arxiv_id(word) or ids.doi(word)):
            break
        found.append(word)
    if not in_prose and field_name(span) not in _DESCRIBES:
        found += ids.arxiv_ids(text) + re.findall(r"(?i)\bdoi:? ?(10\.\d{4,9}/\S{1,200})", text)
    return found


def join_labels(papers: list[Paper]) -> list[Paper]:
    """Merge each link that is only a label, such as "[pdf]", into the paper before it, unless their ids differ."""
    joined: list[Paper] = []
    for paper in papers:
        last = joined[-1] if joined else None
        if last and not paper.title and not ids_differ(last, paper) and len(last.urls) < 4:
            joined[-1] = last.filled_from(paper)
        else:
            joined.append(paper)
    return joined


def is_label(text: str) -> bool:
    """Whether a link's text says nothing of the title."""
    text = one_line(text, 300)
    return bool(
        _LABEL.fullmatch(" ".join(titles.words(text))) or ids.web_url(text) or ids.arxiv_id(text) or ids.doi(text)
    )


def is_placeholder(span: Inline) -> bool:
    """Whether it stands for an empty list, as "None yet" does."""
    return bool(_PLACEHOLDER.fullmatch(" ".join(titles.words(span.text[:100]))))


def own_title(span: Inline) -> str:
    """The title in an item's own words: a link's text, what is in bold or quotes, or all up to the reason."""
    text = _LEAD_IN.sub("", span.text[: titles.MAX_TITLE])
    quoted = re.search(r'["“]([^"”]{12,})["”]', text)
    named = [span.emphasised, *(link.text for link in span.links[:1])]
    leading = [name for name in named if not is_label(name) and not read_priority(name) and 0 <= text.find(name) < 12]
    if reference := _APA.match(text):
        title = reference["title"]
    elif leading and not (quoted and titles.is_only_credit(leading[0])):
        title = leading[0]
    elif quoted:
        title = quoted[1]
    else:
        words = one_line(words_around_urls(_LEAD_IN.sub("", span.unlinked[: titles.MAX_TITLE])))
        words = " ".join(word for word in words.split() if not (ids.arxiv_id(word) or ids.doi(word)))
        title = _GIVES_REASON.split(_untagged(words).lstrip(_PUNCTUATION))[0]
    title = re.sub(r"[(\[<][\s\[\](),|/]{0,20}[)\]>]", "", _untagged(title)).strip(_PUNCTUATION + '"“”')
    return "" if is_label(title) else one_line(title.removesuffix(".") if not title.endswith("al.") else title)


def _untagged(text: str) -> str:
    return _TAG.sub(lambda tag: "" if _priority_of(tag) else tag[0], text)


def tagged_priority(span: Inline) -> Priority | None:
    """The priority in a tag such as "(HIGH)", "[low]" or "Priority: Medium"."""
    return next(filter(None, map(_priority_of, _TAG.finditer(span.unlinked[: titles.MAX_TITLE]))), None)


def _priority_of(tag: re.Match[str]) -> Priority | None:
    written = tag[1] or tag[2] or tag[3]
    in_words = re.search(r"(?i)high|med|low|\bp[0-4]\b", written)  # "(1)" and "(top)" are no priorities
    return read_priority(written) if in_words or tag[2] else None


def credit(span: Inline) -> Paper:
    """The authors and year of "(Xu et al., 2025)", or of a reference that begins "Xu, W., & Li, B. (2025)."."""
    match = _CREDIT.search(span.unlinked[: titles.MAX_TITLE])
    _, who, year = titles.split_credit(f"Title {match[0]}" if match else "")
    if reference := _APA.match(_LEAD_IN.sub("", span.text[: titles.MAX_TITLE])):
        has_more_authors = reference.string[: reference.start("title")].count(",") > 1
        who = f"{reference['who']} et al." if has_more_authors else reference["who"]
    return Paper(authors=[who] if who else [], year=year)


def field_name(span: Inline) -> str | None:
    match = _FIELD.match(span.text)
    return match[1].lower() if match else None


def is_numbered(span: Inline) -> bool:
    return bool(_LEAD_IN.match(span.text))


def opens_emphasised(span: Inline) -> bool:
    return bool(span.emphasised) and _LEAD_IN.sub("", span.text).lstrip('"“').startswith(span.emphasised)


def links_only_in_passing(span: Inline) -> bool:
    """Whether its link is to another paper, as in "**Notebook** - keeps notes, as [Diary](...) did"."""
    if not (opens_emphasised(span) and span.links) or any(is_label(link.text) for link in all_links(span)):
        return False
    before = span.text.partition(span.links[0].text)[0].partition(span.emphasised)[2]
    return len(titles.words(_CREDIT.sub("", _untagged(before[: titles.MAX_TITLE])))) > 1
