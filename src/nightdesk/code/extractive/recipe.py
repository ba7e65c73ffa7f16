"""Works out how a repository does a thing: by subclassing a base, by following peers, or by calling a function."""

import posixpath
import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import islice

from nightdesk.code.extractive.study import Study, is_public
from nightdesk.code.index.graph import Symbol
from nightdesk.code.index.modules import module_name
from nightdesk.code.index.references import mentions
from nightdesk.code.index.terms import count_terms, joined, parts_of, stem

_MAKES_SOMETHING = re.compile(r"\b(add|creat|implement|writ|custom|new|own|extend|subclass|defin)", re.IGNORECASE)
_REGISTERS = tuple(map(stem, ("add", "append", "register", "install", "define")))
_ABSTRACT = re.compile(r"NotImplementedError|@(abc\.)?abstract|^ *(public |protected )?abstract ", re.MULTILINE)
_FAMILY = 3  # things of one kind that make a pattern
_MODEL_LINES = 22


class Recipe:
    def __init__(self, study: Study) -> None:
        self._study, self._graph = study, study.graph
        self._makes = bool(_MAKES_SOMETHING.search(study.question))
        self._ranked = sorted(study.relevance, key=lambda each: -study.relevance[each])
        # In "add a CLI command to the app", the thing to make is "command".
        wanted = re.split(r" (?:to|for|in|that|which|with|on) ", study.question.rpartition(" a ")[2] + " ")[0]
        self._noun = next((stem(word) for word in reversed(study.query.words) if word in wanted), "")

    @cached_property
    def base(self) -> Symbol | None:
        """The class to extend: named after what is wanted, and already extended or plainly meant to be."""
        owners = (each if each.definition.kind == "class" else self._graph.parent(each) for each in self._ranked[:20])
        types = dict.fromkeys(each for owner in owners if owner and self._makes for each in self._graph.lineage(owner))
        named = [each for each in types if self._study.name_match(each) >= 0.5 and self._is_the_thing(each)]
        fit = {each: len(self._heirs(each)) + 2 * bool(self.left_open(each)) for each in named}
        best = max(fit, key=lambda each: self._study.name_match(each) * fit[each], default=None)
        return best if best and fit[best] > max(1, len(self._folder_peers) / 10) else None

    @cached_property
    def peers(self) -> list[Symbol]:
        """Existing things of the wanted kind, the best model first."""
        found = self._heirs(self.base) if self.base else self._folder_peers or self._namesakes()
        return sorted(found, key=lambda each: (not is_public(each), self._unfitness(each)))

    @cached_property
    def written(self) -> Counter[str]:
        """How many of the peers define a member of each name."""
        return Counter(member.definition.name for peer in self.peers for member in self._graph.members(peer))

    @cached_property
    def registrar(self) -> Symbol | None:
        """For "How do I add a command?": `add_command`, or what says that it adds one, or plain `command`."""
        functions = [each for each in self._ranked if each.definition.kind == "function" and is_public(each)]
        best = max(functions, key=self._registers, default=None)
        return best if best and self._makes and self._registers(best) else None

    @cached_property
    def entry_point(self) -> Symbol | None:
        """What to call, where there is nothing to extend or follow."""
        public = [each for each in self._study.focus if is_public(each)]
        fitting = max(
            public, key=lambda each: self._study.standing[each] * (1 + self._study.name_match(each) / 2), default=None
        )
        return self.registrar or fitting or next(iter(self._study.focus), None)

    def left_open(self, base: Symbol) -> list[Symbol]:
        """The methods that a subclass has to write."""
        lines = self._graph.program(base.path).lines
        methods = [each for each in self._graph.members(base) if each.definition.kind == "function"]
        texts = {each: "\n".join(lines[each.definition.start - 1 : each.definition.end]) for each in methods}
        return [each for each, text in texts.items() if _ABSTRACT.search(text) or self._is_declared_only(each, text)]

    def wiring(self, peer: Symbol) -> list[tuple[str, int]]:
        """The lines, one a file, that hand a peer to something else, list it or export it."""
        handed_over = re.compile(
            rf"(^|[(\[,]|= |['\"]: |new ) *(\w+\.)*{re.escape(peer.definition.name)}(\(\))? *[,)\]}}]"
        )
        places: dict[str, int] = {}
        for link in self._study.dependents(peer):
            line = self._graph.program(link.path).lines[link.line - 1]
            if link.verb in ("uses", "calls") and handed_over.search(line[:500]) and "isinstance" not in line:
                places.setdefault(link.path, link.line)
        named_in_text = re.compile(rf"""[:.'"]{re.escape(peer.definition.name)}['"]""")  # as in a plugin registry
        for file, _, number, text in islice(mentions(self._study.index, peer.definition.name), 50):
            if file.role in ("source", "config") and file.path != peer.path and named_in_text.search(text):
                places.setdefault(file.path, number)
        return [*places.items(), *(place for place in self._graph.exports(peer) if place[0] not in places)][:3]

    def _registers(self, function: Symbol) -> int:
        """From 0 to 3: how surely a function takes in a new thing of the wanted kind."""
        parts = [stem(part) for part in parts_of(function.definition.name)]
        rest = [part for part in parts if part not in _REGISTERS]
        if self._noun in rest[-1:] and all(part in self._study.query.weights for part in rest):
            return 3 if rest != parts else 1
        summary = self._study.summary(function)
        opening = count_terms(" ".join(summary.text.split()[:5])) if summary else Counter()
        return 2 if self._noun in opening and any(verb in opening for verb in _REGISTERS) else 0

    def _is_declared_only(self, method: Symbol, text: str) -> bool:
        return text.rstrip().endswith((";", "...")) and self._study.is_stub(method)

    def _is_the_thing(self, symbol: Symbol) -> bool:
        """`Builder` and `SessionInterface` are, to "a builder" and "a session backend"."""
        return any(stem(part) in self._study.query.weights for part in parts_of(symbol.definition.name)[-2:])

    def _heirs(self, base: Symbol) -> list[Symbol]:
        found = (link.user for link in self._graph.subclasses(base) if link.user)
        return [each for each in found if each.role in ("source", "example") and self._graph.members(each)]

    @cached_property
    def _folder_peers(self) -> list[Symbol]:
        """The main definition of each file in a folder that is named after what is wanted, such as `operators/`."""
        folders: defaultdict[str, list[Symbol]] = defaultdict(list)
        for file in self._study.index.files.values() if self._makes else []:
            folder = posixpath.dirname(file.path)
            if file.role == "source" and joined(posixpath.basename(folder)) in self._study.query.weights:
                names = (joined(module_name(file.path)), self._noun)
                own = [each for each in self._study.index.outline(file) if joined(each.symbol) in names]
                folders[folder] += [Symbol(file.path, each) for each in own[-1:]]
        largest = max(folders.values(), key=len, default=[])
        return largest if len(largest) >= _FAMILY else []

    def _namesakes(self) -> list[Symbol]:
        """Definitions such as `run_command` and `shell_command`, if they are registered somewhere."""
        named = [each for each in self._ranked if "." not in each.name and each.definition.kind != "variable"]
        named = [each for each in named if self._noun in map(stem, parts_of(each.name)[1:][-1:])]
        found = [each for each in named[:12] if self._makes and self.wiring(each)]
        return found if len(found) >= _FAMILY - 1 else []

    def _unfitness(self, symbol: Symbol) -> float:
        """A good model is relevant, current, and about as long as an excerpt: neither a stub nor an epic."""
        found = symbol.definition
        size = found.end - found.line + 1
        text = "\n".join(self._graph.program(symbol.path).lines[found.start - 1 : found.end])
        distance = max(size, _MODEL_LINES) / min(size, _MODEL_LINES)
        return distance * (1.5 - self._study.relevance[symbol]) * (5 if "deprecated" in text.lower() else 1)
