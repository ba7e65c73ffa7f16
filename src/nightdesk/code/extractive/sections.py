"""The sections of the understanding brief. The other styles share some."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

from nightdesk.code.extractive.notes import Note, Quoter, cell, code, grouped, heading, listing, prose
from nightdesk.code.extractive.study import is_public
from nightdesk.code.index.commentary import documentation, summary_of
from nightdesk.code.index.graph import Edge, Symbol
from nightdesk.evidence.claims import Kind
from nightdesk.evidence.quotes import Evidence

_REASON = re.compile(
    r"\b(because|so that|since|otherwise|avoids?|prevents?|instead of|rather than|in order to|workaround|ensures?"
    r"|compatib\w+|historical\w*|intentional\w*|on purpose|allows|so (we|it|the|they)|would)\b",
    re.IGNORECASE,
)
_UNTELLING = ("typing", "typing_extensions", "collections.abc", "__future__")
_MOST_EDGES = 14


class Sections(Quoter):
    @cached_property
    def subjects(self) -> list[Symbol]:
        """Whose comments, checks and dependencies are worth quoting."""
        return list(dict.fromkeys([*self.study.focus, *self.study.functions]))

    @cached_property
    def headline(self) -> list[Symbol]:
        """The best definition, and the next best of those that can say what they are for."""
        first, rest = self.study.focus[:1], self.study.focus[1:]
        return (first + ([symbol for symbol in rest if self.study.summary(symbol)] or rest))[:4]

    def summary(self) -> Iterator[Note]:
        yield from map(self.introduction, self.headline)
        for hit in self.study.strong("docs", 0.7)[:1]:
            yield self.hit(hit, "From the project's documents:")
        if not self.study.focus:  # a language that is not parsed, or only documents
            for hit in [hit for hit in self.study.hits if hit not in self.study.strong("docs", 0.7)[:1]][:5]:
                if hit.score >= 0.6 * self.study.hits[0].score:
                    yield self.hit(hit)

    def diagram(self) -> Iterator[Note]:
        edges = {(link.user, link.used): link for link in self._diagram_links() if link.user}
        shown = list(edges.values())[:_MOST_EDGES]
        for link in shown:
            assert link.user
            yield Note("edge", f"{link.user.name} -> {link.used.name}: {link.verb}", self.both_ends(link), link.guessed)

    def components(self) -> Iterator[Note]:
        for symbol in self.study.focus:
            if not (self.study.is_stub(symbol) and symbol in self.headline):
                yield heading(code(symbol.name))
                yield from self._component(symbol)

    def data_flow(self) -> Iterator[Note]:
        for links in self.study.chains:
            first = links[0].user
            assert first
            yield heading(f"From {code(first.name)}")
            for link in links:
                note = self.link(link, "step")
                said, evidence = self.described(link.used, 160)
                if said and link.used not in self.headline and link.verb == "calls":
                    note = note._replace(text=f"{note.text} — {said}", evidence=[*note.evidence[:1], *evidence])
                yield note

    def interfaces(self) -> Iterator[Note]:
        """Public signatures, and the other ways in."""
        callers = [link.user for symbol in self.study.focus[:3] for link in self.study.dependents(symbol) if link.user]
        relevant = [symbol for symbol in callers if self.study.relevance[symbol]]
        for symbol in [each for each in dict.fromkeys([*self.study.functions, *relevant]) if is_public(each)][:7]:
            yield Note("bullet", f"{code(symbol.name)}: {self.signature(symbol)}", self.where(symbol))
        yield from self.implementations(self.study.focus)

    def implementations(self, symbols: list[Symbol]) -> Iterator[Note]:
        """The subclasses of these classes, and of those that these methods belong to."""
        types = (each if each.definition.kind == "class" else self.graph.parent(each) for each in symbols)
        for base in dict.fromkeys(filter(None, types)):
            if links := [link for link in self.study.dependents(base) if link.verb == "extends" and link.user][:5]:
                names = listing(link.user.name for link in links if link.user)
                evidence = [each for link in links for each in self.lines(link.path, link.line, symbol=link.user)]
                yield Note("bullet", f"{code(base.name)} is extended by {names}.", evidence)

    def decisions(self) -> Iterator[Note]:
        yield from islice((note for each in self.subjects for note in islice(self.remarks(each, _REASON), 2)), 7)

    def dependencies(self) -> Iterator[Note]:
        """What the focus takes from other files, and from outside the repository."""
        inside: defaultdict[str, dict[Symbol, Edge]] = defaultdict(dict)
        outside: defaultdict[str, dict[str, list[Evidence]]] = defaultdict(dict)
        for symbol in self.subjects:
            program = self.graph.program(symbol.path)
            for link in sorted(self.study.dependencies(symbol), key=lambda link: link.verb == "uses"):
                if link.used.path != symbol.path and {link.used, self.graph.parent(link.used)}.isdisjoint(
                    self.study.focus
                ):
                    inside[link.used.path].setdefault(link.used, link)
            whole = symbol.definition.kind != "class"
            lines = (self.study.body_start(symbol), symbol.definition.end) if whole else (symbol.definition.line,) * 2
            for use in program.uses(*lines):
                imported = program.imports.get(use.receiver or use.name) if use.receiver != "" else None
                if (
                    imported
                    and self.graph.modules.is_external(symbol.path, imported.module)
                    and imported.module not in _UNTELLING
                ):
                    name = f"{use.receiver}.{use.name}" if use.receiver else imported.name and use.name
                    if name:
                        outside[imported.module].setdefault(name, self.lines(symbol.path, use.line, symbol=symbol))
        for module, names in islice(outside.items(), 6):
            shown = dict(islice(names.items(), 3))
            evidence = list(chain.from_iterable(shown.values()))
            yield Note("bullet", f"From outside the repository, {code(module)}: {listing(shown)}.", evidence)
        for path, links in islice(inside.items(), 6):
            used = list(links)[:3]
            evidence = [each for symbol in used for each in self.where(symbol)]
            guessed = all(links[symbol].guessed for symbol in used)
            yield Note("bullet", f"{code(path)}: {listing(symbol.name for symbol in used)}.", evidence, guessed)

    def file_map(self, kind: Kind = "row") -> Iterator[Note]:
        """Each file that matters, with what it says of itself and what to look at in it."""
        on_paths = [each for links in self.study.chains for link in links for each in (link.user, link.used) if each]
        runners_up = [each for each, score in self.study.relevance.items() if score >= 0.75 and is_public(each)]
        held = grouped(dict.fromkeys([*self.study.focus, *on_paths, *runners_up]), lambda symbol: symbol.path)
        for path in islice(held, 7):
            symbols, evidence, said = held[path][:4], [], ""
            if summary := summary_of(path, self.graph.program(path).lines):
                said, evidence = f"{prose(summary.text, 140)} ", self.lines(path, summary.start, summary.end)
            text = f"{cell(said)}Defines {listing(symbol.name for symbol in symbols)}."
            yield self.entry(kind, path, text, [*self.where(symbols[0]), *evidence])
        others = [hit for role in ("source", "test", "docs", "config") for hit in self.study.strong(role, 0.65)[:1]]
        for hit in others:
            if hit.file.path not in held:
                what = {"test": "Tests", "docs": "Documentation", "config": "Configuration"}.get(hit.file.role, "Code")
                part = f": {cell(code(hit.span.owner.symbol))}" if hit.span.owner else " that matches the question"
                yield self.entry(kind, hit.file.path, f"{what}{part}.", self.hit(hit).evidence)

    def entry(self, kind: Kind, path: str, text: str, evidence: Sequence[Evidence]) -> Note:
        return Note(kind, f"{code(path)}{' | ' if kind == 'row' else ': '}{text}", evidence)

    def _component(self, symbol: Symbol) -> Iterator[Note]:
        """What its documentation adds to the summary, then a class's main methods or anything else's code."""
        methods = self.study.main_methods(symbol)[:5] if symbol.definition.kind == "class" else []
        excerpt = self.excerpt(symbol)
        from_top = any((each.locator.start or 0) <= symbol.definition.line for each in excerpt.evidence)
        if methods or not (from_top and symbol.path.endswith(".py")):  # else the excerpt shows the docstring
            remarks = documentation(symbol.path, self.graph.program(symbol.path).lines, symbol.definition)
            more = [each for each in remarks[1:] if len(each.text) > 40 and not _REASON.search(each.text)]
            for remark in [*([] if symbol in self.headline else remarks[:1]), *more][:2]:
                yield Note("text", prose(remark.text), self.lines(symbol.path, remark.start, remark.end, symbol))
        if methods:
            yield Note("text", f"The main methods of {self.signature(symbol)}:", self.where(symbol))
            methods.sort(key=lambda each: each.definition.line)
            yield from (self.introduction(method, limit=160) for method in methods)
        else:
            yield excerpt._replace(text="Its code:" if from_top else "From its body:")

    def _diagram_links(self) -> Iterator[Edge]:
        """Links within the focus first, then the call paths, then a few neighbours of whatever stands alone."""
        core = self.subjects
        links = [link for symbol in core for link in self.study.dependencies(symbol) if link.used in core]
        links += [link for symbol in core for link in self.graph.overrides(symbol) if link.user in core]
        links += chain.from_iterable(self.study.chains)
        yield from links
        for symbol in self.study.focus:
            drawn = sum(symbol in (link.user, link.used) for link in links)
            outward = sorted(self.study.dependencies(symbol), key=lambda link: -self.study.standing[link.used])
            if drawn < 2 or symbol == self.study.focus[0]:
                yield from self.study.dependents(symbol)[:2]
                yield from [link for link in outward if link.verb != "uses"][:2]
