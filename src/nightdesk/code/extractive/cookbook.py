"""The sections of the cookbook brief: how the repository already does what the reader wants to do."""

import posixpath
from collections.abc import Iterator
from functools import cached_property

from nightdesk.code.extractive.context import ContextSections
from nightdesk.code.extractive.notes import Note, code, listing
from nightdesk.code.extractive.recipe import Recipe
from nightdesk.code.extractive.study import is_public
from nightdesk.code.index.graph import Edge, Symbol
from nightdesk.code.index.roles import Role

_USERS: tuple[Role, ...] = ("example", "source", "test")


class CookbookSections(ContextSections):
    @cached_property
    def recipe(self) -> Recipe:
        return Recipe(self.study)

    @cached_property
    def subjects(self) -> list[Symbol]:
        members = self.graph.members(self.recipe.base) if self.recipe.base else []
        overridden = [each for each in members if self.recipe.written[each.definition.name]]
        helpers = [link.used for each in self.targets() for link in self.study.dependencies(each)]
        near = (
            [] if self.recipe.peers else [each for each in self.study.functions if self.study.name_match(each) >= 0.5]
        )
        checks = [each for each in helpers if each.definition.kind == "function" and self.study.relevance[each]]
        return list(dict.fromkeys([*self.targets(), *overridden, *checks, *near]))

    def targets(self) -> list[Symbol]:
        """What the reader starts from, the main one first."""
        recipe = self.recipe
        found = [
            recipe.base,
            *recipe.peers[:1],
            recipe.registrar if recipe.base or recipe.peers else recipe.entry_point,
        ]
        return list(dict.fromkeys(filter(None, found)))

    def quick_start(self) -> Iterator[Note]:
        if not self.targets():
            yield from self.summary()
            return
        for symbol in self.targets():
            said, evidence = self.described(symbol)
            advice = "Extend" if symbol == self.recipe.base else "Follow" if symbol in self.recipe.peers else "Use"
            yield Note("text", f"{advice} {code(symbol.name)}. {said}".strip(), evidence)
        examples = (self.example(symbol) for symbol in self.targets() if symbol not in self.recipe.peers)
        yield from list(filter(None, examples))[:1]
        yield from (self.hit(hit, "From the project's documents:") for hit in self.study.strong("docs", 0.65)[:1])

    def steps(self) -> Iterator[Note]:
        base, peers = self.recipe.base, self.recipe.peers
        if base:
            yield Note("step", f"Subclass {code(base.name)}.", self.where(base))
            yield from self._members_to_write(base)
        for model in peers[:1]:
            yield Note("step", f"Write yours like {code(model.name)}.", self.where(model))
            yield self.opening(model)
            for path, number in self.recipe.wiring(model):
                yield Note("step", f"Register or export it, as {code(path)} does.", self.lines(path, number))
                yield Note("excerpt", "", self.lines(path, number - 1, number + 1))
        if not (base or peers) and self.recipe.entry_point:
            yield from self._calling(self.recipe.entry_point)

    def files_to_modify(self) -> Iterator[Note]:
        for model in self.recipe.peers[:1]:
            if sum(peer.path == model.path for peer in self.recipe.peers) > len(self.recipe.peers) / 2 > 0.5:
                yield self.entry("row", model.path, f"Yours, beside {code(model.name)}.", self.where(model))
            else:
                place = f"A new file in {code(posixpath.dirname(model.path) or '.')}"
                yield Note("row", f"{place} | Yours, modelled on {code(model.name)}.", self.where(model))
            for path, number in [place for place in self.recipe.wiring(model) if place[0] != model.path]:
                yield self.entry("row", path, f"Name yours beside {code(model.name)}.", self.lines(path, number))
        for link in (
            [] if self.recipe.peers else [link for link in self._usages() if link.user and link.user.role != "test"][:1]
        ):
            text = f"Only if yours belongs beside this use of {code(link.used.definition.name)}."
            yield self.entry("row", link.path, text, self.lines(link.path, link.line))
        for link in self.test_links()[:1]:
            text = f"A test, beside those that use {code(link.used.definition.name)}."
            yield self.entry("row", link.path, text, self.lines(link.path, link.line))

    def patterns(self) -> Iterator[Note]:
        """The other peers or callers, then whatever else ranks and is documented."""
        yield from (self.introduction(peer, limit=160) for peer in self.recipe.peers[1:7])
        if not self.recipe.peers:
            yield from map(self.link, self._usages()[2:6])
        related = [each for each in self.study.focus if is_public(each) and self.study.summary(each)]
        related = [each for each in related if each not in (*self.targets(), *self.recipe.peers)]
        yield from (self.introduction(each, limit=200) for each in related[: 0 if self.recipe.base else 3])

    def testing(self) -> Iterator[Note]:
        yield from self.tests()
        for link in self.test_links()[:1]:
            assert link.user
            yield self.excerpt(link.user, "A test to follow:", link.line)

    def related_files(self) -> Iterator[Note]:
        return self.file_map("bullet")

    def _members_to_write(self, base: Symbol) -> Iterator[Note]:
        """Those that the base leaves open, then those that most of its subclasses define."""
        required, peers = self.recipe.left_open(base)[:6], self.recipe.peers
        usual = [
            each for each in self.graph.members(base) if self.recipe.written[each.definition.name] > len(peers) / 2
        ]
        usual = [each for each in usual if each not in required and is_public(each)][:5]
        for text, members in (("Implement what it leaves open", required), ("Define what most subclasses do", usual)):
            if members:
                yield Note("step", f"{text}: {listing(each.definition.name for each in members)}.", self.where(base))
            for member in members:
                said, _ = self.described(member, 200)
                cited = self.lines(member.path, member.definition.start, self.study.body_start(member) - 1, member)
                yield Note("bullet", f"{self.signature(member)}{f': {said}' if said else ''}", cited)

    def _usages(self) -> list[Edge]:
        """Calls of the entry point: examples first, since they are written to be followed."""
        symbol = self.recipe.entry_point
        links = [link for role in _USERS for link in self.study.dependents(symbol, role)] if symbol else []
        return [link for link in links if link.verb == "calls"]

    def _calling(self, symbol: Symbol) -> Iterator[Note]:
        yield Note("step", f"Use {code(symbol.name)}: {self.signature(symbol)}", self.where(symbol))
        for link in self._usages()[:2]:
            user = code(link.user.name if link.user else link.path)
            yield self.link(link, "step")._replace(text=f"See how {user} uses it.")
            first, last = link.line - 5, link.line + 8
            if link.user:
                first = min(max(first, self.study.body_start(link.user)), link.line)
                last = min(last, link.user.definition.end)
            yield Note("excerpt", "", self.lines(link.path, first, last))
        if symbol.definition.kind == "function" and not self.study.is_stub(symbol):
            yield Note("step", f"Check what {code(symbol.name)} does with its arguments.", self.where(symbol))
            yield self.excerpt(symbol)
