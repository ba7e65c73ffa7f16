"""500 bad claims, planted in real text and code, against the checks that need no model.

A good claim is a sentence of a Wikipedia paragraph, or a sentence of a docstring with its function's name, quoted as
a model might type it. Each bad claim is a good one with one thing changed.
"""

import ast
import random
import re
from dataclasses import dataclass, replace

from benchmarks.claim_check import is_rejected
from benchmarks.figures import Figure, read_jsonl, unpacked_wheel
from nightdesk.documents.ranking import sentences
from nightdesk.evidence.checks import check_claim
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import cite
from nightdesk.evidence.sources import Locator, Passage

BAD_CLAIMS = 500


@dataclass(frozen=True)
class Case:
    claim: str
    quote: str
    passage: Passage
    source: str

    @property
    def is_caught(self):
        if not (evidence := cite(self.passage, self.quote)):
            return True
        claim = Claim(text=self.claim, cites=[evidence.id])
        return check_claim(claim, {evidence.id: evidence}, lambda _: self.source) is not None


def prose_cases(data):
    for page in read_jsonl(data / "bench" / "webqa_corpus.jsonl"):
        locator = Locator(kind="web", source="https://example.org/page", title=page["title"], content_hash="")
        for sentence in sentences(page["text"]):
            if 8 <= len(sentence.split()) <= 50:
                typed = " ".join(sentence.split()).replace("'", "’").replace("–", "-")
                yield Case(typed, typed, Passage(locator=locator, text=page["text"]), page["text"])


def code_cases():
    for path in sorted(unpacked_wheel("flask==3.1.1").rglob("*.py")):
        source = path.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef) and (docstring := ast.get_docstring(node)):
                said = " ".join(docstring.partition(".\n")[0].partition(". ")[0].split())
                locator = Locator(
                    kind="code", source=path.name, start=node.lineno, end=node.end_lineno, content_hash=""
                )
                passage = Passage(locator=locator, text=ast.get_source_segment(source, node))
                if len(said.split()) >= 6 and "\\" not in said:
                    yield Case(f"`{node.name}`: {said}.", said, passage, source)


def invented_quote(case, other, chance):
    words = case.quote.split()
    at, new = chance.randrange(len(words)), chance.choice(other.quote.split())
    return new != words[at] and replace(case, quote=" ".join([*words[:at], new, *words[at + 1 :]]))


def changed_number(case, other, chance):
    if found := list(re.finditer(r"\b\d+\b", case.claim)):
        number = chance.choice(found)
        changed = int(number[0]) + chance.choice([1, 2, 3, 5, 10])
        return replace(case, claim=f"{case.claim[: number.start()]}{changed}{case.claim[number.end() :]}")
    return None


def wrong_source(case, other, chance):
    return case.source != other.source and replace(other, claim=case.claim)


def invented_identifier(case, other, chance):
    if name := re.match(r"`(\w+)`", case.claim):
        invented = chance.choice([f"get_{name[1]}", f"{name[1]}_async", f"{name[1]}s", name[1].partition("_")[0]])
        return invented not in ("", name[1]) and replace(case, claim=case.claim.replace(name[0], f"`{invented}`", 1))
    return None


def unfetched_url(case, other, chance):
    url = chance.choice(["https://example.org/page/2", "https://example.org/pages", "www.example.net/more"])
    return replace(case, claim=f"{case.claim} See {url}.")


def true_quote_that_does_not_support_the_claim(case, other, chance):
    negated = re.sub(r"\b(is|was|are|were|will|can)\b(?! not)", r"\1 not", case.claim, count=1)
    return negated != case.claim and replace(case, claim=negated)


KINDS = [
    invented_quote,
    changed_number,
    wrong_source,
    invented_identifier,
    unfetched_url,
    true_quote_that_does_not_support_the_claim,
]


def run(data):
    chance, pools = random.Random(0), [list(prose_cases(data)), list(code_cases())]
    caught = {kind: [] for kind in KINDS}
    for number in range(BAD_CLAIMS):
        kind, bad = KINDS[number % len(KINDS)], None
        while not bad:
            good, other = chance.sample(chance.choice(pools), 2)
            bad = not good.is_caught and kind(good, other, chance)
        caught[kind].append(bad.is_caught)
    copied = [case.is_caught for pool in pools for case in chance.sample(pool, min(250, len(pool)))]
    reworded = [
        is_rejected(case) for case in read_jsonl(data / "bench" / "support.jsonl") if case["label"] == "supported"
    ]
    shares = {f"caught: {kind.__name__.replace('_', ' ')}": found for kind, found in caught.items()}
    shares |= {"good claims lost: copied from the source": copied, "good claims lost: reworded by people": reworded}
    return [
        Figure(name, sum(found) / len(found), note=f"{sum(found)} of {len(found)}") for name, found in shares.items()
    ]
