"""The sections of the context brief: what a change here would touch, and what must still hold."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from nightdesk.code.extractive.notes import Note, cell, code, grouped, indent, listing
from nightdesk.code.extractive.sections import Sections
from nightdesk.code.extractive.study import is_public
from nightdesk.code.index.graph import Edge, Symbol
from nightdesk.code.index.roles import Role
from nightdesk.code.index.syntax import Definition, language_of

RULE = re.compile(
    r"\b(must|never|cannot|can't|should not|shouldn't|only (if|when|be|after)|requires|careful"
    r"|warning|deprecated|has to|needs? to)\b",
    re.IGNORECASE,
)
_FAILS = re.compile(r"(raise \w|throw |assert[ !(]|panic!?\(|bail!|return .{0,40}(Err\(|errors\.New|fmt\.Errorf))")
_CONDITION = re.compile(r"(\} )?(if|elif|else|except|catch|case)\b")
_SETTING = re.compile(
    r"""(?:config|settings|environ|getenv|Getenv|env(?:::var)?)(?:\.get)?[\[(]['"]([\w.-]{3,60})['"]"""
    r"|\b(?:config|settings|process\.env)\.(?!get\b)(\w{3,60})\b(?!\()"
)
_LITERAL = re.compile(r"""= *(-?\d|['"]|[Tt]rue|[Ff]alse)|^(\w+ )*[A-Z][A-Z_]+\b""")
_MOST_USERS = 15
_UNFINISHED = re.compile(r"(?:#|//|\*) *((?:TODO|FIXME|XXX|HACK)\b.*)")


class ContextSections(Sections):
    @cached_property
    def subjects(self) -> list[Symbol]:
        """For a named definition, it, its main methods and the helpers that it calls."""
        methods = [method for each in self.study.named for method in self.study.main_methods(each)[:6]]
        called = [
            link.used for each in self.study.named for link in self.study.dependencies(each) if link.verb == "calls"
        ]
        helpers = [each for each in called if not is_public(each)][:4]
        return list(dict.fromkeys([*self.study.named, *methods, *helpers])) or super().subjects

    @cached_property
    def headline(self) -> list[Symbol]:
        named = {symbol.definition.name for symbol in self.study.named}
        others = [symbol for symbol in super().headline if symbol.definition.name not in named]
        return [*self.study.named, *others][:4]

    def affected_areas(self) -> Iterator[Note]:
        """A row for each file that defines, exports or uses what would be changed."""
        defined = grouped(self.targets(), lambda symbol: symbol.path)
        using = grouped(self._dependents(), lambda link: link.path)
        exported = {path: (symbol, line) for symbol in self.study.named for path, line in self.graph.exports(symbol)}
        for path in islice(dict.fromkeys([*defined, *using, *exported]), _MOST_USERS):
            said, evidence, guessed = [], [], False
            if symbols := defined.get(path):
                said.append(f"Defines {listing(symbol.name for symbol in symbols)}.")
                evidence += self.where(symbols[0])
            if links := [link for link in using.get(path, []) if not link.guessed] or using.get(path):
                users = listing((link.user.name for link in links if link.user), 3) or "its top level"
                said.append(f"Uses {listing(link.used.definition.name for link in links)} in {users}.")
                evidence, guessed = evidence + self.lines(path, links[0].line), links[0].guessed and not symbols
            elif path in exported:
                said.append(f"Exports {code(exported[path][0].name)}.")
                evidence += self.lines(path, exported[path][1])
            yield self.entry("row", path, cell(" ".join(said)), evidence)._replace(guessed=guessed)
        for path in [path for path in list(defined | using)[_MOST_USERS:] if path in using][:1]:
            text = f"The table is cut short: it is used in further files too, such as {code(path)}."
            yield Note("text", text, self.lines(path, using[path][0].line))

    def constraints(self) -> Iterator[Note]:
        yield from islice((note for each in self.subjects for note in islice(self.failures(each), 3)), 7)
        yield from islice((note for each in self.subjects for note in islice(self.remarks(each, RULE), 2)), 5)

    def failures(self, symbol: Symbol) -> Iterator[Note]:
        """What a function refuses: each raise or assertion, with its condition and message."""
        lines, found = self.graph.program(symbol.path).lines, symbol.definition
        for number in range(self.study.body_start(symbol), found.end + 1 if found.kind == "function" else 0):
            if not _FAILS.match(self.line(symbol.path, number)) or "NotImplemented" in self.line(symbol.path, number):
                continue
            end = number
            while end < min(found.end, number + 8) and _is_open("".join(lines[number - 1 : end])):
                end += 1
            above = range(number - 1, max(number - 10, found.line), -1)
            outer = (at for at in above if lines[at - 1].strip() and indent(lines[at - 1]) < indent(lines[number - 1]))
            guard = next(outer, number)
            guard = (
                guard if _CONDITION.match(self.line(symbol.path, guard)) and "else" not in lines[guard - 1] else number
            )
            when = f", under {code(self.line(symbol.path, guard).lstrip('} ').rstrip('{: '))}" if guard < number else ""
            statement = " ".join(lines[number - 1 : end])
            message = [line for line in lines[guard : number - 1] if re.match(r"\s*(msg|message) = .*[^(]$", line)]
            shown = "; ".join(code(text, 200) for text in [*message[-1:], statement])
            yield Note("bullet", f"In {code(symbol.name)}{when}: {shown}", self.lines(symbol.path, guard, end, symbol))

    def downstream(self) -> Iterator[Note]:
        """A few users of each thing, or many of the only one."""
        by_used = grouped(self._dependents(), lambda link: link.used)
        each = max(3, _MOST_USERS // max(len(by_used), 1))
        yield from islice((self.link(link) for links in by_used.values() for link in links[:each]), _MOST_USERS)

    def tests(self) -> Iterator[Note]:
        """Tests that use the focus, by file; else those that only match the question's words."""
        by_file = grouped(self.test_links(), lambda link: link.path)
        for path, links in islice(by_file.items(), 5):
            users = [link.user.definition for link in links if link.user]
            tests = listing((user.name for user in list(filter(_is_test, users)) or users), 3)
            text = f"{code(path)} uses {listing(link.used.definition.name for link in links)} in {tests}."
            yield Note("bullet", text, self.lines(path, links[0].line), all(link.guessed for link in links))
        matching = [(hit.file.path, hit.span.owner) for hit in self.study.strong("test", 0.5) if hit.span.owner]
        for path, test in [pair for pair in matching if _is_test(pair[1]) and not by_file][:3]:
            yield Note("bullet", f"{code(test.symbol)} matches the question's words.", self.lines(path, test.line))

    def test_links(self) -> list[Edge]:
        """Tests proper before their helpers, from the file that has most."""
        links = [link for link in self._dependents("test") if link.user and link.verb != "overrides"]
        in_file = Counter(link.path for link in links)
        return sorted(
            links,
            key=lambda link: (-in_file[link.path], not (link.user and _is_test(link.user.definition))),
        )

    def configuration(self) -> Iterator[Note]:
        """Settings that the focus reads, constants that it uses, and configuration files that match."""
        found: dict[str, Note] = {}
        methods = [method for owner in self.study.named for method in self.study.main_methods(owner)]
        for symbol in [each for each in (*methods, *self.subjects) if each.definition.kind == "function"]:
            for number in range(self.study.body_start(symbol), symbol.definition.end + 1):
                line = self.line(symbol.path, number)[:500]
                if (setting := _SETTING.search(line)) and not line.startswith(("#", "//", "*")):
                    text = f"{code(symbol.name)} reads {code(setting[1] or setting[2])}: {code(line)}"
                    evidence = self.lines(symbol.path, number, symbol=symbol)
                    found.setdefault(setting[1] or setting[2], Note("bullet", text, evidence))
        used = [link.used for symbol in self.subjects for link in self.graph.links_from(symbol)]
        for symbol in used:
            value = self.line(symbol.path, symbol.definition.line)
            if symbol.definition.kind == "variable" and _LITERAL.search(value):
                said, _ = self.described(symbol, 160)
                cited = self.lines(symbol.path, symbol.definition.start, symbol.definition.line, symbol)
                found.setdefault(symbol.name, Note("bullet", f"{code(value)}{f': {said}' if said else ''}", cited))
        yield from islice(found.values(), 8)
        yield from map(self.hit, self.study.strong("config")[:1])

    def prior_art(self) -> Iterator[Note]:
        """Other code of the same shape, and what the documents and change log say."""
        yield from self.implementations(self.targets())
        alike = [
            other
            for symbol in self.study.focus[:3]
            for other in [*self.graph.named(symbol.definition.name)[:20], *list(self.study.relevance)[:20]]
            if other not in self.study.focus and other.role == "source" and not other.definition.name.startswith("__")
            if other.definition.name == symbol.definition.name or self.study.is_near_copy(symbol, other)
        ]
        for other in list(dict.fromkeys(alike))[:4]:
            yield self.introduction(other, limit=160)
        history = [
            hit for hit in self.study.strong("docs", 0.4) if re.search("change|history|news", hit.file.path, re.I)
        ]
        yield from (self.hit(hit, "From the change log:") for hit in history[:1])

    def open_questions(self) -> Iterator[Note]:
        for symbol in self.targets():
            lines = self.graph.program(symbol.path).lines[symbol.definition.start - 1 : symbol.definition.end]
            marked = ((at, _UNFINISHED.search(line[:500])) for at, line in enumerate(lines, symbol.definition.start))
            for number, match in islice(((at, match) for at, match in marked if match), 2):
                evidence = self.lines(symbol.path, number, symbol=symbol)
                yield Note("bullet", f"Left open in {code(symbol.name)}: {match[1]}", evidence)
        tested = {each for link in self.test_links() for each in (link.used, self.graph.parent(link.used))}
        if any(file.role == "test" and language_of(file.path) for file in self.study.index.files.values()):
            for symbol in [symbol for symbol in self.targets()[:3] if symbol not in tested]:
                text = f"No test was found that names {code(symbol.name)}. Is it covered through its callers?"
                yield Note("bullet", text, self.where(symbol))

    def next_steps(self) -> Iterator[Note]:
        if focus := self.targets()[:3]:
            evidence = [each for symbol in focus for each in self.where(symbol)]
            yield Note("step", f"Read {listing(symbol.name for symbol in focus)}.", evidence)
        for text, links in (("Check what depends on it, starting in", self._dependents()), ("Run", self.test_links())):
            if files := dict(islice({link.path: link for link in links}.items(), 3)):
                evidence = [each for path, link in files.items() for each in self.lines(path, link.line)]
                yield Note("step", f"{text} {listing(files)}.", evidence)

    def targets(self) -> list[Symbol]:
        """What would be changed: the definitions that the question names, or else the whole focus."""
        return self.study.named or self.study.focus

    def _dependents(self, role: Role = "source") -> list[Edge]:
        """What uses the targets from outside. A named class is also used through its methods."""
        targets, links = self.targets(), []
        for target in targets:
            methods = self.study.main_methods(target)[:12] if target in self.study.named else []
            for symbol in [target, *(each for each in methods if is_public(each))]:
                links += self.study.dependents(symbol, role)
        return [link for link in links if not (link.user and {link.user, self.graph.parent(link.user)} & {*targets})]


def _is_open(statement: str) -> bool:
    return statement.count("(") > statement.count(")")


def _is_test(found: Definition) -> bool:
    return found.kind == "test" or "test" in found.name.lower()
