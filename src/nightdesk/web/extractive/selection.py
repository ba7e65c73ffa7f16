"""Picks the passages of a brief, and judges whether they answer the question."""

from dataclasses import dataclass, field

from nightdesk.evidence.sources import Passage
from nightdesk.text import one_line
from nightdesk.web.extractive.disagreement import find_disagreement
from nightdesk.web.extractive.topic import Topic
from nightdesk.web.modes import Mode

# Shares of the question that one passage covers. `python -m benchmarks web_briefs` scores them.
_WORTH_SHOWING = 0.35
_LIKELY_ANSWER = 0.6
_LEAST_SHARE_OF_BEST = 0.65


@dataclass
class Selection:
    passages: list[Passage] = field(default_factory=list)
    """Best first. None means that the sources have no answer."""
    contrary: Passage | None = None
    """One that disagrees with one of them."""
    shortfalls: list[str] = field(default_factory=list)


def select(topic: Topic, ranked: list[Passage], mode: Mode) -> Selection:
    coverage = {passage: topic.coverage(passage.text, passage.locator) for passage in ranked}
    relevant = [passage for passage in ranked if coverage[passage] >= _WORTH_SHOWING]
    if not relevant:
        return Selection()
    selection = Selection(_leading(relevant, mode))
    for name in filter(topic.is_name, topic.missing_words(selection.passages)):  # the other side of a comparison
        if name in topic.missing_words(selection.passages):
            selection.passages += [passage for passage in relevant if name not in topic.missing_words([passage])][:1]
    if disagreement := find_disagreement(topic, relevant):
        first, second = disagreement
        selection.shortfalls.append(f"The sources disagree: {first}, and {second}.")
        selection.contrary = second.passage
        kept = dict.fromkeys([*selection.passages, first.passage])
        selection.passages = [passage for passage in kept if passage != second.passage]
    missing = topic.missing_words(selection.passages)
    is_weak = max(coverage[passage] for passage in selection.passages) < _LIKELY_ANSWER
    if is_weak or any(map(topic.is_name, missing)):
        lack = (
            f"none of them mentions {one_line(', '.join(missing), 200)}" if missing else "each matches only part of it"
        )
        selection.shortfalls.append(f"These passages may not answer the question, as {lack}.")
    return selection


def _leading(ranked: list[Passage], mode: Mode) -> list[Passage]:
    """The best passages, until the mode's words are used. None is cut."""
    chosen: list[Passage] = []
    words = 0
    for passage in ranked:
        if len(chosen) == mode.excerpts or words >= mode.words:
            break
        if passage.score >= _LEAST_SHARE_OF_BEST * ranked[0].score:
            chosen.append(passage)
            words += len(passage.text.split())
    return chosen
