"""Bad claims, planted in real text and code, against the checks that need no model.

Each bad claim is a good one with one thing changed. A good claim is copied or reworded. Copied: a sentence of a
Wikipedia paragraph, or of a docstring with its function's name, quoted as a model might type it. Reworded: a
sentence that people wrote and that crowd workers found its source to support (WiCE). A claim counts as caught if it
fails or is sent back.
"""

import ast
import random
import re
from dataclasses import dataclass, replace

from benchmarks.claim_check import objection
from benchmarks.figures import Figure, read_jsonl, unpacked_wheel
from nightdesk.documents.ranking import sentences
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import cite
from nightdesk.evidence.sources import Locator, Passage


@dataclass(frozen=True)
class Case:
    claim: str
    quote: str
    passage: Passage
    source: str
    inference: bool = False

    @property
    def is_caught(self):
        if not (evidence := cite(self.passage, self.quote)):
            return True
        claim = Claim(text=self.claim, cites=[evidence.id], inference=self.inference)
        return objection(claim, evidence, self.source) is not None


def prose_cases(data):
    for page in read_jsonl(data / "bench" / "webqa_corpus.jsonl"):
        locator = Locator(kind="web", source="https://example.org/page", title=page["title"], content_hash="")
        for sentence in sentences(page["text"]):
            if 8 <= len(sentence.split()) <= 50:
                typed = " ".join(sentence.split()).replace("'", "’").replace("–", "-")
                yield Case(typed, typed, Passage(locator=locator, text=page["text"]), page["text"])


def reworded_cases(data):
    for case in read_jsonl(data / "bench" / "support.jsonl"):
        if case["label"] == "supported":
            passage = Passage(locator=Locator(kind="web", source="", content_hash=""), text=case["passage"])
            yield Case(case["claim"], case["passage"], passage, " ".join(case["source_sentences"]))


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


def negated(case, other, chance):
    with_not = re.sub(r"\b(is|was|are|were|will|can)\b(?! not)", r"\1 not", case.claim, count=1)
    return with_not != case.claim and replace(case, claim=with_not)


def swapped_names(case, other, chance):
    names = sorted(set(re.findall(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)*", case.claim)))
    if len(names) < 2:
        return None
    first, second = chance.sample(names, 2)
    swaps = {first: second, second: first}
    return replace(case, claim=re.sub(rf"\b(?:{first}|{second})\b", lambda name: swaps[name[0]], case.claim))


def changed_number_marked_as_reasoning(case, other, chance):
    changed = changed_number(case, other, chance)
    return changed and replace(changed, inference=True)


IN_COPIED = [invented_quote, changed_number, wrong_source, invented_identifier, unfetched_url, negated]
IN_REWORDED = [changed_number, changed_number_marked_as_reasoning, wrong_source, negated, swapped_names]


def plant(kinds, pools, total, chance):
    """For each kind of fault, whether each planted claim was caught."""
    caught = {kind.__name__.replace("_", " "): [] for kind in kinds}
    for number in range(total):
        kind, bad = kinds[number % len(kinds)], None
        while not bad:
            good, other = chance.sample(chance.choice(pools), 2)
            bad = not good.is_caught and kind(good, other, chance)
        caught[kind.__name__.replace("_", " ")].append(bad.is_caught)
    return caught


def run(data):
    chance = random.Random(0)
    copied, reworded = [list(prose_cases(data)), list(code_cases())], list(reworded_cases(data))
    shares = {f"caught, copied: {kind}": found for kind, found in plant(IN_COPIED, copied, 500, chance).items()}
    shares |= {
        f"caught, reworded: {kind}": found for kind, found in plant(IN_REWORDED, [reworded], 250, chance).items()
    }
    sample = [case for pool in copied for case in chance.sample(pool, min(250, len(pool)))]
    shares["good claims lost: copied from the source"] = [case.is_caught for case in sample]
    shares["good claims lost: reworded by people"] = [case.is_caught for case in reworded]
    return [
        Figure(name, sum(found) / len(found), note=f"{sum(found)} of {len(found)}") for name, found in shares.items()
    ]
