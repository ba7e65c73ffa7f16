"""Picks the definitions that a brief is about, and the call paths that run through them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from nightdesk.code.index.commentary import Remark, docstring, header_end, summary_of
from nightdesk.code.index.graph import Edge, Graph, Symbol
from nightdesk.code.index.index import Snapshot
from nightdesk.code.index.modules import module_name
from nightdesk.code.index.query import parse_query
from nightdesk.code.index.ranking import CodeHit, scored
from nightdesk.code.index.relevance import bears_on
from nightdesk.code.index.roles import Role
from nightdesk.code.index.terms import count_terms, parts_of, stem

_SEEDS = 14
_MOST_LINES = 400  # of one definition
_MOST_IN_FOCUS = 6
_WEAKEST = 0.6  # of the best definition's standing
_SAME_FILE = 0.88  # for each definition of a file after its second
_NEAR_COPY = 0.6  # of their terms in common
_STEPS_UP, _STEPS_DOWN = 4, 3
_NO_WORK = re.compile(r"\s*($|#|pass\b|\.\.\.|raise NotImplementedError)")
_CALLS_A_SIBLING = re.compile(r"\b(?:self|this)\.(\w+)\(")
_FAILURE = re.compile(r"Error|Exception|Warning")


class Study:
    def __init__(self, index: Snapshot, question: str) -> None:
        self.index, self.question, self.graph = index, question, Graph(index)
        self.query = parse_query(question)
        hits = scored(index, self.query)
        self.hits = hits if bears_on(index, self.query, hits) else []

    def strong(self, role: Role, share: float = 0.55) -> list[CodeHit]:
        """The hits in one kind of file that come near the best of all."""
        return [hit for hit in self.hits if hit.file.role == role and hit.score >= share * self.hits[0].score]

    @cached_property
    def relevance(self) -> defaultdict[Symbol, float]:
        """From 0 to 1, by ranking alone. A test counts only if it is itself the best hit."""
        found: defaultdict[Symbol, float] = defaultdict(float)
        for hit in self.hits[:80]:
            owner = hit.span.owner
            if owner and owner.kind != "section" and hit.file.role in ("source", self.hits[0].file.role):
                symbol = self.graph.symbol_at(hit.file.path, owner.line) or Symbol(hit.file.path, owner)
                found[symbol] = max(found[symbol], hit.score / self.hits[0].score)
        for symbol in self._largest_at_home():
            found[symbol] = max(found[symbol], 0.9)
        return found

    @cached_property
    def standing(self) -> defaultdict[Symbol, float]:
        """Relevance, raised for what other relevant code calls or is called by, and lowered for trivia."""
        seeds = sorted(self.relevance, key=lambda symbol: -self.relevance[symbol])[:_SEEDS]
        support: defaultdict[Symbol, float] = defaultdict(float)
        for seed in seeds:
            for others in (self.dependencies(seed), self.dependents(seed)):
                for link in others:
                    if other := link.used if link.user == seed else link.user:
                        support[other] += self.relevance[seed] / math.sqrt(len(others))
            support[seed] += math.log1p(len(self.dependents(seed))) / 4
            if (parent := self.graph.parent(seed)) and self.name_match(parent):
                support[parent] += self.relevance[seed] / 3
        standing = {
            symbol: (max(self.relevance[symbol], 0.35) + 0.25 * math.log1p(support[symbol])) * self._substance(symbol)
            for symbol in dict.fromkeys([*seeds, *support])
        }
        return defaultdict(float, standing)

    @cached_property
    def focus(self) -> list[Symbol]:
        """The few definitions to read, best first, with one for each family of near copies."""
        ranked = sorted(self.standing, key=lambda symbol: -self.standing[symbol])
        ranked = [each for each in ranked if self.standing[each] >= _WEAKEST * min(self.standing[ranked[0]], 1.1)]
        chosen: list[Symbol] = []
        while ranked and len(chosen) < _MOST_IN_FOCUS:
            taken = Counter(each.path for each in chosen)
            symbol = max(ranked, key=lambda each: self.standing[each] * _SAME_FILE ** max(taken[each.path] - 1, 0))
            ranked.remove(symbol)
            if not any(self.is_near_copy(symbol, other) for other in chosen):
                chosen.append(symbol)
        return list(dict.fromkeys(each for symbol in chosen for each in (symbol, *self._implementation(symbol))))

    @cached_property
    def named(self) -> list[Symbol]:
        """The definitions in focus that the question names: as `Ledger.reserve`, or as "the ledger reserves"."""
        if self.query.names:
            first = {each.definition.name: each for each in reversed(self.focus)}
            found = [first[name] for name in self.query.names if name in first]
            return [symbol for symbol in found if not any(other.name.startswith(f"{symbol.name}.") for other in found)]
        terms = {each: {stem(part) for part in parts_of(each.name)} for each in self.focus}
        spelt = [each for each in self.focus if terms[each] <= self.query.weights.keys()]
        best = max(spelt, key=lambda each: len(terms[each]), default=None)
        return [best] if best and len(terms[best]) > max(1, len(self.query.words) / 2) else []

    @cached_property
    def functions(self) -> list[Symbol]:
        """The focus, with each type replaced by its main methods."""
        found = []
        for symbol in self.focus:
            is_type = symbol.definition.kind not in ("function", "test")
            methods = [each for each in self.main_methods(symbol)[:6] if not self.is_stub(each)] if is_type else []
            found += methods[:2] if is_type else [symbol]
        return list(dict.fromkeys(found))

    @cached_property
    def chains(self) -> list[list[Edge]]:
        """Up to two paths of calls, each from an outer caller down through the focus."""
        candidates = [self._chain_through(symbol) for symbol in self.functions]
        chosen: list[list[Edge]] = []
        for chain in sorted(candidates, key=lambda chain: -sum(0.1 + self.standing[link.used] for link in chain)):
            fresh = [link for link in chain if not any(link.used == old.used for kept in chosen for old in kept)]
            if len(chosen) < 2 and chain and len(fresh) > len(chain) / 2:
                chosen.append(chain)
        return chosen

    def dependencies(self, symbol: Symbol) -> list[Edge]:
        return [link for link in self.graph.links_from(symbol) if link.used.definition.kind != "variable"]

    def dependents(self, symbol: Symbol, role: Role = "source") -> list[Edge]:
        """What uses it from outside itself: the most relevant first, and guesses last."""
        links = [
            link
            for link in self.graph.links_to(symbol)
            if self.index.repository.role(link.path) == role
            and not (link.path == symbol.path and symbol.definition.start <= link.line <= symbol.definition.end)
        ]
        return sorted(links, key=lambda link: (link.verb == "uses", link.guessed, -self._relevance_of(link.user)))

    def main_methods(self, owner: Symbol) -> list[Symbol]:
        methods = [each for each in self.graph.members(owner) if each.definition.kind == "function"]
        return sorted(methods, key=lambda each: -self._worth(each) * (1 + min(self._delegations(each), 5) / 10))

    def summary(self, symbol: Symbol) -> Remark | None:
        """The first paragraph of its documentation, which may stand on one of its overloads."""
        program = self.graph.program(symbol.path)
        alike = [symbol.definition, *program.by_symbol.get(symbol.name, [])[:20]]
        remarks = (summary_of(symbol.path, program.lines, each) for each in alike)
        return next((remark for remark in remarks if remark and " " in remark.text), None)

    def body_start(self, symbol: Symbol) -> int:
        """The first line after its signature and docstring."""
        lines = self.graph.program(symbol.path).lines
        quoted = docstring(symbol.path, lines, symbol.definition)
        return (quoted[1] if quoted else header_end(lines, symbol.definition)) + 1

    def mentions_question(self, text: str) -> int:
        """How many of the question's words a text holds."""
        held = count_terms(text)
        return sum(not terms.isdisjoint(held) for terms in self.query.words.values())

    def name_match(self, symbol: Symbol) -> float:
        """The share of its name that the question holds."""
        parts = parts_of(symbol.definition.name)
        return sum(stem(part) in self.query.weights for part in parts) / max(len(parts), 1)

    def is_near_copy(self, one: Symbol, other: Symbol) -> bool:
        first, second = (set(count_terms("\n".join(self._lines(each)))) for each in (one, other))
        nested = one.name.startswith(f"{other.name}.") or other.name.startswith(f"{one.name}.")
        return not nested and len(first & second) > _NEAR_COPY * len(first | second)

    def is_stub(self, symbol: Symbol) -> bool:
        """Whether a function leaves all of its work to subclasses."""
        body = self.graph.program(symbol.path).lines[self.body_start(symbol) - 1 : symbol.definition.end]
        is_short = symbol.definition.line == symbol.definition.end and "{" in "".join(self._lines(symbol))
        return symbol.definition.kind == "function" and not is_short and all(map(_NO_WORK.match, body))

    def _largest_at_home(self) -> list[Symbol]:
        """A question such as "autodoc" names a module, whose main classes need not hold the word at all."""
        files = dict.fromkeys(hit.file for hit in self.hits[:20] if hit.file.role == "source")
        at_home = [file for file in files if self.mentions_question(module_name(file.path)) == len(self.query.words)]
        found = [Symbol(file.path, each) for file in at_home for each in self.index.outline(file)]
        public = [each for each in found if "." not in each.name and is_public(each) and each.definition.kind != "impl"]
        return sorted(public, key=lambda each: each.definition.line - each.definition.end)[:2]

    def _implementation(self, symbol: Symbol) -> list[Symbol]:
        """For a stub, the fullest method that overrides it."""
        found = [link.user for link in self.dependents(symbol) if link.verb == "overrides" and link.user]
        return (
            [max(found, key=lambda each: (self._worth(each), len(self._lines(each))))]
            if found and self.is_stub(symbol)
            else []
        )

    def _delegations(self, method: Symbol) -> int:
        """How many of its siblings a method calls. One that calls many tells the class's story."""
        return len(set(_CALLS_A_SIBLING.findall("\n".join(self._lines(method)))))

    def _worth(self, symbol: Symbol) -> float:
        return (self._relevance_of(symbol) + 0.3) * self._substance(symbol)

    def _lines(self, symbol: Symbol) -> list[str]:
        start, end = symbol.definition.line, symbol.definition.end
        return self.graph.program(symbol.path).lines[start - 1 : min(end, start + _MOST_LINES)]

    def _relevance_of(self, symbol: Symbol | None) -> float:
        return self.relevance.get(symbol, 0) if symbol else 0

    def _substance(self, symbol: Symbol) -> float:
        """About 1. More for what is long, public and documented; less for stubs, constants and exceptions."""
        found = symbol.definition
        if found.name in self.query.names:  # of several, the one that was named in full
            return 1.5 if set(symbol.name.split(".")) <= set(self.query.names) else 1.2
        size = min(
            max(found.end - self.body_start(symbol) + 1, 1)
            + bool(self.summary(symbol)) * (found.end - found.start) / 4,
            40,
        )
        weight = 0.7 + 0.1 * math.log(size) + 0.05 * bool(self.summary(symbol)) - 0.12 * (not is_public(symbol))
        header = "".join(self._lines(symbol)[:1]) if found.kind == "class" else ""
        is_failure = _FAILURE.search(header) and not re.search(
            "error|exception|warn|fail", self.question, re.IGNORECASE
        )
        return weight * (0.75 if is_failure or found.kind in ("variable", "module") else 1)

    def _chain_through(self, symbol: Symbol) -> list[Edge]:
        chain: list[Edge] = []
        seen, top, bottom = {symbol}, symbol, symbol
        for _ in range(_STEPS_UP):
            callers = [(link.user, link) for link in self.dependents(top) if link.user]
            if not (step := self._next_step(callers, seen, follows_few=True)):
                break
            top = step[0]
            chain.insert(0, step[1])
        for _ in range(_STEPS_DOWN):
            for heir in self._implementation(bottom):
                chain.append(Edge(heir.path, heir.definition.line, heir, "overrides", bottom, guessed=False))
                bottom = heir
            callees = [(link.used, link) for link in self.dependencies(bottom)]
            if not (step := self._next_step(callees, seen, follows_few=bottom == symbol)):
                break
            bottom = step[0]
            chain.append(step[1])
        return chain

    def _next_step(
        self, options: Iterable[tuple[Symbol, Edge]], seen: set[Symbol], follows_few: bool
    ) -> tuple[Symbol, Edge] | None:
        """The most relevant way on. With nothing relevant, a way is followed only if there is little choice."""
        calls = [pair for pair in options if pair[1].verb == "calls" and pair[0] not in seen]
        calls = [pair for pair in calls if pair[0].definition.kind == "function"]
        if not (follows_few and len(calls) <= 2):
            calls = [pair for pair in calls if self._relevance_of(pair[0])]
        best = max(calls, key=lambda pair: self._worth(pair[0]), default=None)
        seen.update(best[:1] if best else ())
        return best


def is_public(symbol: Symbol) -> bool:
    if symbol.path.endswith(".go"):
        return all(part[:1].isupper() for part in symbol.name.split("."))
    return not any(part.startswith(("_", "#")) for part in symbol.name.split("."))
