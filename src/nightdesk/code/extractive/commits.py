"""The brief for a question of why, when or by whom: the commits that answer it, and the code as it now is."""

import re

from nightdesk.code.extractive.brief import Brief, whole
from nightdesk.code.extractive.passages import passages_brief, show
from nightdesk.code.extractive.selection import answering, choose
from nightdesk.code.history import searches
from nightdesk.code.history.changes import Change
from nightdesk.code.history.log import Commit, History
from nightdesk.code.history.passages import message_passages, passages_changing
from nightdesk.code.history.searches import FoundCommits
from nightdesk.code.index.excerpts import SourceFiles
from nightdesk.code.index.index import Snapshot
from nightdesk.code.index.query import CodeQuery, parse_query
from nightdesk.code.index.relevance import Fit, fit_of
from nightdesk.code.index.terms import count_terms
from nightdesk.errors import InputError
from nightdesk.evidence.quotes import cite_search
from nightdesk.evidence.sources import Passage
from nightdesk.text import count

_EVENT = r"added|introduced|removed|deleted|dropped|changed|renamed|deprecated|replaced|fixed|written|created|modified"
_ABOUT_HISTORY = re.compile(
    rf"\b(why|when|who)\b.*\b(was|were|has|have)\b.*\b({_EVENT})\b|\b(why|when) (did|was|were)\b"
    rf"|\bwho (last )?({_EVENT}|wrote)\b|\b(which|what) (git )?commits?\b(?! (is|are) )|\bsince when\b"
    r"|\b(git|commit|change) history\b|\bthe history of\b|\bchanged over time\b",
    re.IGNORECASE,
)
_FRAMING = re.compile(rf"\b({_EVENT}|wrote|commits?|git|history|last|first|ever|originally|over time)\b", re.IGNORECASE)
_LAST_COMMIT = re.compile(r"\b(last|latest|newest|most recent) commit\b(?! (to|that|of|in|on)\b)", re.IGNORECASE)
_REMOVAL = re.compile(r"\b(remov|delet|drop)", re.IGNORECASE)
_OTHER_COMMITS = "The other commits"
_NOW = "The code now"
_MOST_SHOWN = 3
_MOST_LISTED = 12


def is_about_history(question: str) -> bool:
    return _ABOUT_HISTORY.search(question) is not None


def is_about_last_commit(question: str) -> bool:
    return _LAST_COMMIT.search(question) is not None and len(parse_query(_FRAMING.sub(" ", question)).words) <= 2


def commits_brief(index: Snapshot, history: History, question: str) -> Brief:
    """Where there is no history to answer from, the passages alone, marked as partial."""
    subject = _FRAMING.sub(" ", question)
    try:
        brief = _from_history(index, history, question, parse_query(subject))
    except InputError as error:
        brief = Brief(shortfalls=[str(error)])
    if not brief.claims:
        brief.extend(passages_brief(index, subject, "understanding"))
    return brief


def _from_history(index: Snapshot, history: History, question: str, query: CodeQuery) -> Brief:
    brief = Brief(shortfalls=[history.caution] if history.caution else [])
    hits = answering(index, query)
    fit = fit_of(index, query, hits)
    excerpts = [] if fit is Fit.NONE else choose(index, query, hits)[:2]
    name = max(query.names, key=len, default="")
    if name:
        found, did = searches.by_text(history, name, "", "changes"), f"added or removed a line with `{name}`"
    elif excerpts:
        best = excerpts[0]
        found, did = searches.by_lines(history, best.path, best.start, best.end), f"changed this code in `{best.path}`"
        if fit is Fit.WEAK:
            brief.shortfalls.append("The code whose history this is may not be the code that you mean.")
    if not (name or excerpts) or not found.commits:
        brief.shortfalls.append("No commit was found that bears on the question.")
        return brief
    shown = _most_telling(history, found.commits, query, is_removal=_REMOVAL.search(question) is not None)
    for commit in shown:
        is_first = commit == found.commits[-1] and not history.is_shallow
        brief.add("", "excerpt", "Where it began." if is_first else "", whole(message_passages(history, commit)[0]))
        if hunks := _hunks_with(history, commit, name):
            brief.add("", "excerpt", "", whole(max(hunks, key=lambda hunk: _shared_words(query, hunk.text))))
    _list_others(brief, history, found, shown, did)
    files = SourceFiles(index.repository)
    for excerpt in excerpts:
        show(brief, _NOW, files[excerpt.path], excerpt)
    return brief


def _most_telling(history: History, commits: list[Commit], query: CodeQuery, *, is_removal: bool) -> list[Commit]:
    """The first commit to the source (for a removal, the last), then those whose subjects have the question's words."""

    def touches_source(commit: Commit) -> bool:
        return not commit.paths or any(history.repository.role(path) == "source" for path in commit.paths)

    in_source = list(filter(touches_source, commits)) or commits
    first = in_source[0] if is_removal else in_source[-1]
    others = sorted(
        (commit for commit in in_source if commit != first), key=lambda commit: -_shared_words(query, commit.subject)
    )
    return [first, *others[: _MOST_SHOWN - 1]]


def _shared_words(query: CodeQuery, text: str) -> int:
    held = count_terms(text)
    return sum(not terms.isdisjoint(held) for terms in query.words.values())


def _hunks_with(history: History, commit: Commit, name: str) -> list[Passage]:
    change = Change(history, commit.hash)
    in_source = [path for path in commit.paths if history.repository.role(path) == "source"] or commit.paths
    return [hunk for path in in_source[:_MOST_SHOWN] for hunk in passages_changing(change, path, name)]


def _list_others(brief: Brief, history: History, found: FoundCommits, shown: list[Commit], did: str) -> None:
    others = [commit for commit in found.commits if commit not in shown]
    if not found.search.cut_short:
        section = _OTHER_COMMITS if others else ""
        brief.add(section, "text", f"In all, {count(len(found.commits), 'commit')} {did}.", cite_search(found.search))
    for commit in others[:_MOST_LISTED]:
        message = whole(message_passages(history, commit)[0])
        brief.add(_OTHER_COMMITS, "bullet", f"{commit.date}: {commit.subject}", message)
    if len(others) > _MOST_LISTED:
        brief.notes.append(f"Of the other {len(others):,} commits, the latest {_MOST_LISTED} are listed.")
