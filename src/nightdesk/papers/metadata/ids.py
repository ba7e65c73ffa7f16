"""arXiv ids, DOIs and papers' addresses, in the many ways that people write them."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

MAX_URL = 2000

_ARCHIVES = (
    "acc-phys|adap-org|alg-geom|ao-sci|astro-ph|atom-ph|bayes-an|chao-dyn|chem-ph|cmp-lg|comp-gas|cond-mat|cs|dg-ga|"
    "funct-an|gr-qc|hep-ex|hep-lat|hep-ph|hep-th|math-ph|math|mtrl-th|nlin|nucl-ex|nucl-th|patt-sol|physics|plasm-ph|"
    "q-alg|q-bio|quant-ph|solv-int|supr-con"
)
_MONTH = r"\d\d(?:0[1-9]|1[0-2])"
_ID = (
    rf"(?:(?P<new>{_MONTH}\.\d{{4,5}})|(?P<archive>{_ARCHIVES})(?:\.[a-z-]{{2,12}})?/(?P<old>{_MONTH}\d{{3}}))"
    r"(?P<version>v\d{1,3})?(?!\d)"
)
_BEFORE_ID = (
    r"(?:arxiv|alphaxiv|ar5iv)\.org/(?:abs|pdf|html|format|ps|src|e-print|overview)/(?:arxiv:)?"
    r"|huggingface\.co/papers/|hf\.co/papers/|arxiv-vanity\.com/papers/"
    r"|arxiv(?: e-?prints?| preprint| id)?[ :./]{0,3}|\babs/"
)
_BARE_ID = re.compile(rf"{_ID}(?:\.pdf)?(?: ?\[[\w.-]+\])?", re.IGNORECASE | re.ASCII)
_MARKED_ID = re.compile(rf"(?:{_BEFORE_ID}){_ID}", re.IGNORECASE | re.ASCII)
_DOI = re.compile(r"(?<![\w.])10\.\d{4,9}/(?:[^\s\"<>|?#]|<[\w:.-]{1,60}>(?=\d)){1,200}")
_DOI_VIEW = re.compile(r"(?:\.pdf|\.full|\.abstract|/(?:full|abstract|e?pdf|meta|html|fulltext\.html))+$")
_SCHEMELESS = re.compile(r"(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}(?::\d{1,5})?/\S*|www\.\S+", re.IGNORECASE)
_PAPER_PAGE = re.compile(
    r"(?:^|\.)(?:openreview\.net/(?:forum|pdf)\?|aclanthology\.org/[\w.-]*\d|aclweb\.org/anthology/\w"
    r"|proceedings\.mlr\.press/v\d+/\w|jmlr\.org/papers/v|(?:neurips|nips)\.cc/paper(?:_files)?/.*\w{8}"
    r"|thecvf\.com/content|semanticscholar\.org/(?:paper|reader)/|ieeexplore\.ieee\.org/(?:abstract/)?document/"
    r"|nature\.com/articles/|sciencedirect\.com/science/article/|pubmed\.ncbi\.nlm\.nih\.gov/\d"
    r"|ncbi\.nlm\.nih\.gov/(?:pmc/)?articles/|ssrn\.com/.*abstract|aaai\.org/.*article/|ijcai\.org/proceedings/\d+/\d"
    r"|usenix\.org/conference/.*/presentation/|eprint\.iacr\.org/\d+/\d|dl\.acm\.org/citation|jstor\.org/stable/)"
)
_CODE_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "huggingface.co")


def arxiv_id(text: str) -> str | None:
    """The id, without its version, that `text` is or names. Within prose a bare number is no id."""
    match = _arxiv_match(text)
    return _plain_id(match) if match else None


def arxiv_version(text: str) -> str | None:
    match = _arxiv_match(text)
    return match["version"].lower() if match and match["version"] else None


def arxiv_ids(text: str) -> list[str]:
    """Every id that prose marks as arXiv's."""
    return list(dict.fromkeys(map(_plain_id, _MARKED_ID.finditer(text))))


def _arxiv_match(text: str) -> re.Match[str] | None:
    text = unquote(text.strip())
    return _BARE_ID.fullmatch(text) or _MARKED_ID.search(text)


def _plain_id(match: re.Match[str]) -> str:
    return match["new"] or f"{match['archive'].lower()}/{match['old']}"


def doi(text: str) -> str | None:
    """The DOI in `text`, in lower case. arXiv's own DOIs count as arXiv ids instead."""
    match = _DOI.search(unquote(text))
    if not match or match[0].startswith("10.48550/"):
        return None
    found = _DOI_VIEW.sub("", trimmed(match[0]).lower())
    return re.sub(r"v\d+$", "", found) if found.startswith("10.1101/") else found  # bioRxiv's links add a version


def pubmed_url(pmid: str) -> str:
    return f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/"


def trimmed(address: str) -> str:
    """The address without the punctuation of the sentence around it."""
    address = address.rstrip(".,;:!*'\"`}")
    for opening, closing in ("()", "[]"):
        if address.endswith(closing) and address.count(closing) > address.count(opening):
            address = address[:-1].rstrip(".,;:")
    return address


def web_url(text: str) -> str | None:
    """`text` as an http(s) URL, given a scheme if it lacks one. A note such as "(need to find)" is none."""
    text = text.strip()
    if len(text) > MAX_URL:
        return None
    url = f"https://{text}" if _SCHEMELESS.fullmatch(text) else text
    if not re.fullmatch(r"https?://[\w\[]\S*", url, re.IGNORECASE):
        return None
    try:
        return url if urlsplit(url).hostname else None
    except ValueError:
        return None


def url_key(url: str) -> str | None:
    """What two links to one paper share, or None for a page that many papers could share, such as a listing."""
    if not (address := web_url(url)):
        return None
    parts = urlsplit(address)
    host, path = parts.netloc.lower().removeprefix("www."), unquote(parts.path).rstrip("/")
    query = "&".join(f"{name}={value}" for name, value in parse_qsl(parts.query) if not name.startswith("utm_"))
    if host == "openreview.net":
        path = path.replace("/pdf", "/forum")
    last = path.rpartition("/")[2].lower()
    numbered = re.search(r"\d", last) and not re.fullmatch(r"[a-z_-]*(?:19|20)\d\d|v\d+", last)
    named = host not in _CODE_HOSTS and (numbered or len(re.split("[-_]", last)) > 2 or "id=" in query)
    if not (named or is_paper_link(address)):
        return None
    return f"{host}{path.removesuffix('.pdf')}?{query}".rstrip("?")


def is_paper_link(url: str) -> bool:
    """Whether the address alone shows that it leads to a paper."""
    place = url.lower().partition("://")[2].partition("#")[0][:300]
    return bool(arxiv_id(url) or doi(url) or place.partition("?")[0].endswith(".pdf") or _PAPER_PAGE.search(place))
