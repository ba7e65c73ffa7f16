"""Picks the sentences of a paper that state its contribution, method, results and limitations."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from nightdesk.documents.ranking import sentences, terms
from nightdesk.evidence.quotes import Evidence, cite_span
from nightdesk.papers.fulltext.document import Role, unnumbered
from nightdesk.papers.fulltext.passages import Piece


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


_PROPOSES = _cue(
    r"we (?:\w+ )?(?:propose|introduce|present|develop|describe|study|investigate|design|argue|show|prove|report)"
    r"|in this (?:paper|work|study|article)|this (?:paper|work|study|article) \w+s\b|here,? we"
)
_IDEA = _cue(
    r"(?:key|main|core|central) (?:idea|insight|contribution)|novel|unlike|instead of|in contrast to|advantage"
)
_FINDS = _cue(
    r"outperform|achiev|improv|surpass|we (?:find|found|observe|show)|results? (?:show|suggest|indicate)|reduc"
)
_FIGURE = re.compile(r"\d ?(?:%|×|x\b|percent|points?\b|times\b|BLEU|F1)|(?<![\w.])\d+\.\d+(?![\d.]*\))")
_MEASURE = _cue(r"BLEU|ROUGE|F1|AUC|pass@\d+|exact match|accuracy|precision|recall|perplexity|success rate|speedup")
_MECHANISM = _cue(
    r"consists? of|composed of|we (?:use|apply|train|compute|employ|define|finetune|fine-tune)|given an? "
)
_LIMIT = _cue(
    r"limitations?\b|future (?:work|research|direction)|in the future|drawback|shortcoming|we (?:leave|plan|intend)"
    r"|remains? (?:open|unclear|to be)|open question|further (?:work|research|stud)|beyond the scope"
)
_OWN_LIMIT = _cue(r"future (?:work|research)|we (?:leave|plan)|limitations? of (?:our|this)")
_WEAKNESS = _cue(r"cannot|can ?not|not able|unable|inability|fails?\b|struggles?|does not|do not|only|however|limited")
_RESOURCES = _cue(
    r"GPUs?\b|TPUs?\b|\d+ (?:hours|days)|computational|expensive|overhead|latency|batch size"
    r"|requir\w+ (?:\w+ ){0,4}(?:data|memory|comput|train|access|fine-?tun|label|annotat|demonstration)"
    r"|in practice|(?:code|implementation|models?|data\w*) (?:\w+ ){0,12}(?:available|released)|we release"
)
_PROMISE = _cue(
    r"enabl|can be (?:used|applied)|useful|promis|benefit|potential (?:to|of|for)|faster|without|implication"
)
_SIGNPOST = _cue(
    r"(?:in )?(?:this|the (?:next|following)) (?:sub)?section|as follows|the following|(?:rest|remainder) of"
    r"|(?:is|are) (?:shown|given|listed|described|illustrated|summari[sz]ed) in|^(?:table|figure|fig\.|see) |below\b"
    r"|respectively|we (?:provide|give) (?:a )?detail|as (?:mentioned|described|discussed)"
)
_LEANS_BACK = re.compile(
    r"(?:This|These|That|Those|It|They|Such|Both|However|Thus|Therefore|Hence|Then|Here|Again|Similarly|Moreover"
    r"|Furthermore|Finally|Next|Also|Second|Third|Instead|Specifically|Concretely|For (?:example|instance|each|this)"
    r"|In (?:addition|contrast|particular|this (?:case|way))|As (?:a result|such)|To (?:this end|do so)|The latter)\b"
)


@dataclass(frozen=True, eq=False)
class Sentence:
    piece: Piece
    text: str
    position: int
    """In its passage, from 0."""

    @property
    def role(self) -> Role:
        return self.piece.block.role

    @property
    def evidence(self) -> Evidence:
        start = self.piece.passage.text.index(self.text)
        return cite_span(self.piece.passage, start, start + len(self.text))

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.text))

    @cached_property
    def clarity(self) -> float:
        """Less for what cannot be understood out of its place; 0 for what is no sentence."""
        text = self.text
        letters = sum(character.isalpha() or character == " " for character in text) / len(text)
        whole = (
            not (text[0].islower() or text[0] in "0123456789,;)")
            and re.search(r"[.!?。][”\")]?(\^\d+)?$", text)
            and 30 < len(text) < 600
        )
        if not whole or letters < 0.75:
            return 0
        maths = len(re.findall(r"[$^=∈]", text))
        return (0.6 if _LEANS_BACK.match(text) else 1) * (0.3 if _SIGNPOST.search(text) else 1) * 0.85**maths


def sentences_of(piece: Piece) -> list[Sentence]:
    texts = [text.lstrip("•◦-– ") for text in sentences(piece.passage.text)] if piece.block.kind == "text" else []
    return [Sentence(piece, text, position) for position, text in enumerate(texts) if text]


class Chooser:
    """Each call gives sentences in the paper's order, and none that says what an earlier one did."""

    def __init__(self, pieces: Sequence[Piece], keywords: Sequence[str], names: Sequence[str]) -> None:
        own_work = (piece for piece in pieces if piece.block.role not in ("appendix", "related"))
        self.sentences = [sentence for piece in own_work for sentence in sentences_of(piece)]
        self._topic, self._names = frozenset(terms(" ".join(keywords))), names
        self._taken: list[Sentence] = []

    def overview(self) -> list[Sentence]:
        """What the abstract proposes, what it says next, and what it finds."""
        abstract = self._of("abstract") or self.sentences[:8]
        start = next((n for n, sentence in enumerate(abstract) if _PROPOSES.search(sentence.text)), 0)
        opening = abstract[start : start + 2]
        self._taken += opening

        def finding(sentence: Sentence) -> float:
            return 0.1 + bool(_FINDS.search(sentence.text)) + bool(_FIGURE.search(sentence.text))

        found = self._take(abstract[start + 2 :], finding, 1) or self._take(abstract[:start], lambda _: 1, 1)
        return [sentence for sentence in abstract if sentence in opening + found]

    def contribution(self) -> list[Sentence]:
        """The authors' own list if they give one, else where they say what they propose, and what follows that."""
        opening = self._of("abstract", "introduction") or self.sentences[:30]
        listed: set[Piece] = set()
        for before, piece in pairwise(dict.fromkeys(sentence.piece for sentence in opening)):
            announced = before in listed or re.search(r"contributions?\b[^.]{0,40}[:.]$", before.passage.text[-80:])
            if announced and len(piece.passage.text) < 500:
                listed.add(piece)
        proposals = {each.piece: each.position for each in opening[::-1] if _PROPOSES.search(each.text)}

        def score(sentence: Sentence) -> float:
            cues = bool(_PROPOSES.search(sentence.text)) + bool(_IDEA.search(sentence.text))
            follows = sentence.position > proposals.get(sentence.piece, sentence.position)
            is_item = sentence.piece in listed and not sentence.position
            worth = 0.1 + cues + 0.6 * follows + 0.6 * self._is_own(sentence) + 2 * is_item
            belongs_elsewhere = has_figure(sentence.text) or _OWN_LIMIT.search(sentence.text)
            return worth * (0.7 + self._about(sentence)) * (0.2 if belongs_elsewhere else 1)

        unsaid = [each for each in opening if not any(is_alike(each, other) for other in self._taken)]
        return self._take(unsaid or opening, score, 4, needed=True)

    def method(self) -> list[tuple[str, list[Sentence]]]:
        """For each of the method's sections, its name and the sentences that best say what it does."""
        sections: dict[tuple[str, ...], list[Sentence]] = {}
        for sentence in self._of("method") or [each for each in self._of("abstract") if self._is_own(each)]:
            sections.setdefault(sentence.piece.block.headings, []).append(sentence)
        found = []
        tops = list(dict.fromkeys(headings[:1] for headings in sections))
        leading = sorted(sections, key=lambda headings: len(headings) + tops.index(headings[:1]))[:10]
        for headings in (headings for headings in sections if headings in leading):
            group = [sentence for sentence in sections[headings][:40] if sentence.clarity > 0.3]
            name = unnumbered(headings[-1]) if len(sections) > 1 and headings else ""

            def score(sentence: Sentence, group: list[Sentence] = group, name: str = name) -> float:
                named = bool(sentence.terms.intersection(terms(name)))
                telling = 1 + bool(_MECHANISM.search(sentence.text)) + named + self._about(sentence)
                return telling / math.sqrt(1 + group.index(sentence))

            found.append((name, self._take(group, score, 5 if len(sections) < 3 else 2)))
        return [(name, chosen) for name, chosen in found if chosen]

    def results(self, limit: int, *, needed: bool) -> list[Sentence]:
        def score(sentence: Sentence) -> float:
            finds, figure = bool(_FINDS.search(sentence.text)), has_figure(sentence.text)
            prominent = sentence.role in ("abstract", "introduction", "conclusion")
            own = self._is_own(sentence) or sentence.role in ("abstract", "results")
            return own * finds * (0.4 + 2 * figure + 0.6 * prominent + 0.5 * self._is_own(sentence))

        return self._take(self.sentences, score, limit, needed=needed)

    def limitations(self) -> list[Sentence]:
        def score(sentence: Sentence) -> float:
            stated, weak = bool(_LIMIT.search(sentence.text)), bool(_WEAKNESS.search(sentence.text))
            if sentence.role == "limitations":
                return 2 + stated + weak + (not sentence.position)
            if sentence.role == "conclusion":
                return 2 * stated
            return stated * bool(_OWN_LIMIT.search(sentence.text))

        return self._take(self.sentences, score, 6, needed=True)

    def considerations(self) -> list[Sentence]:
        def score(sentence: Sentence) -> float:
            own = self._is_own(sentence) or "http" in sentence.text
            return own * len({cue.lower()[:5] for cue in _RESOURCES.findall(sentence.text)})

        return self._take(self.sentences, score, 3)

    def value(self) -> list[Sentence]:
        def score(sentence: Sentence) -> float:
            promise = len(_PROMISE.findall(sentence.text)) + bool(_FINDS.search(sentence.text))
            closing = "conclu" in (sentence.piece.block.section or "").lower()
            return promise * (1 + closing) * (1 + self._about(sentence)) * (sentence.clarity > 0.6)

        own = [each for each in self._of("conclusion", "abstract", "introduction") if self._is_own(each)]
        return self._take([each for each in own if "risk" not in each.terms - self._topic], score, 2)

    def _of(self, *roles: Role) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.role in roles]

    def _about(self, sentence: Sentence) -> float:
        return min(len(sentence.terms & self._topic), 4) / 4

    def _is_own(self, sentence: Sentence) -> bool:
        return bool(re.search(r"\b([Ww]e|[Oo]ur)\b", sentence.text)) or any(n in sentence.text for n in self._names)

    def _take(
        self, candidates: Sequence[Sentence], score: Callable[[Sentence], float], limit: int, *, needed: bool = False
    ) -> list[Sentence]:
        """If one is `needed`, saying it twice is better than a section that wrongly reads "not stated"."""
        worth = {sentence: score(sentence) * sentence.clarity for sentence in candidates}
        floor = 0.3 * max(worth.values(), default=0)
        ranked = sorted((sentence for sentence in worth if worth[sentence] > floor), key=lambda each: -worth[each])
        chosen: list[Sentence] = []
        for sentence in ranked:
            if len(chosen) < limit and not any(is_alike(sentence, other) for other in self._taken):
                chosen.append(sentence)
                self._taken.append(sentence)
        return [sentence for sentence in candidates if sentence in chosen] or ranked[:needed]


def has_figure(text: str) -> bool:
    return bool(_FIGURE.search(re.sub(r"(?i:section|table|figure|appendix|§) ?[\d.]+", "", text)))


def measure_in(text: str) -> str:
    """The metric that a sentence names, if it names one."""
    found = _MEASURE.search(text)
    return found[0][0].upper() + found[0][1:] if found else ""


def is_alike(one: Sentence, other: Sentence) -> bool:
    fewer, more = sorted([len(one.terms), len(other.terms)])
    return len(one.terms & other.terms) >= max(0.7 * fewer, 0.4 * more)
