"""Works out which definition a name in the code refers to, and whether that is certain."""

import posixpath
from functools import cache
from typing import NamedTuple

from nightdesk.code.graph.imports import Modules
from nightdesk.code.graph.parsed import SELF, SUPER, Import, ParsedFile, Reference
from nightdesk.code.index.index import Snapshot
from nightdesk.code.index.syntax import TYPES, Definition
from nightdesk.code.languages import language_of

_MAX_ANCESTORS = 12
_MAX_REEXPORTS = 4


class Symbol(NamedTuple):
    path: str
    definition: Definition

    @property
    def name(self) -> str:
        return self.definition.symbol


class Resolution(NamedTuple):
    symbols: list[Symbol]
    is_certain: bool = False
    """Whether the file says which is meant. Several certain symbols are overloads of one name."""


NOTHING = Resolution([])


class Resolver:
    def __init__(self, index: Snapshot) -> None:
        self._index, self._modules = index, Modules(index)
        # Each question is answered once, and forgotten with the resolver.
        self.file, self.named = cache(self._parse), cache(self._named)
        self._files_of = cache(self._modules.files_of)
        self._bases: dict[Symbol, list[Symbol]] = {}

    def resolve(self, file: ParsedFile, reference: Reference) -> Resolution:
        imported = file.imports.get(reference.name) if reference.receiver is None else None
        if imported:
            return self._imported(file, imported.module, imported.name or reference.name)
        if not self._candidates(file, reference.name):
            return NOTHING
        if reference.receiver is None:
            return self._bare(file, reference)
        return self._member(file, reference, reference.receiver)

    def owner(self, member: Symbol) -> Symbol | None:
        """The type that a member belongs to. In C++, Go and Rust it may be defined in another file."""
        name = member.definition.owner.rpartition(".")[2]
        types = [each for each in self.named(name) if each.definition.kind in TYPES]
        nearest = _nearest(types, member.path)
        return nearest[0] if nearest else None

    def lineage(self, owner: Symbol) -> list[Symbol]:
        """A type, then its ancestors in this repository."""
        line = [owner]
        for each in line:
            line += [base for base in self._bases_of(each) if base not in line][: _MAX_ANCESTORS - len(line)]
        return line

    def _parse(self, path: str) -> ParsedFile:
        language = language_of(path)
        assert language, "only the files of a known language have symbols"
        text = "\n".join(self._index.lines(path))
        return ParsedFile(language, path, text, self._index.outline(self._index.by_path[path]))

    def _named(self, name: str) -> list[Symbol]:
        found = []
        for file, definition in self._index.defined(name):
            if definition.name == name and definition.kind not in ("section", "test", "impl"):
                found.append(Symbol(file.path, definition))
        return found

    def _candidates(self, file: ParsedFile, name: str) -> list[Symbol]:
        """The definitions of a name in the languages that a file can call."""
        found = []
        for each in self.named(name):
            language = language_of(each.path)
            if language and language.family == file.language.family:
                found.append(each)
        return found

    def _top_level(self, file: ParsedFile, name: str) -> list[Symbol]:
        """Those that need no receiver. A C prototype counts only if its function is not here."""
        found = []
        for each in self._candidates(file, name):
            is_constant = name.isupper() and file.language.scope == "repository"  # such as one in a C enum
            if not each.definition.owner or each.definition.kind in TYPES or is_constant:
                found.append(each)
        return [each for each in found if each.definition.kind != "declaration"] or found

    def _bare(self, file: ParsedFile, reference: Reference) -> Resolution:
        if file.is_local(reference.name, reference.line):
            return NOTHING
        if file.language.implicit_self and reference.verb != "extends":
            members = self._members(self._own_lineage(file, reference.line), reference.name)
            if members and reference.name not in {each.definition.owner.rpartition(".")[2] for each in members}:
                return Resolution(members, is_certain=True)  # and not a constructor, which has its type's name
        found = self._top_level(file, reference.name)
        if here := [each for each in found if each.path == file.path]:
            return Resolution(here, _is_one(here))
        if file.language.scope != "file":
            if visible := self._visible(file, found):
                return Resolution(visible, _is_one(visible))
            if found and file.language.scope == "repository":
                return Resolution(found, _is_one(found))
        is_inherited = file.language.implicit_self and reference.verb == "calls"  # perhaps, as from a Ruby mixin
        return self._by_name_alone(file, reference) if is_inherited else NOTHING

    def _visible(self, file: ParsedFile, found: list[Symbol]) -> list[Symbol]:
        """Those in a file that this one includes, or else in its folder."""
        included = {path for module in file.included for path in self._files_of(file.language, file.path, module)}
        folder = posixpath.dirname(file.path)
        in_folder = [each for each in found if posixpath.dirname(each.path) == folder]
        return [each for each in found if each.path in included] or in_folder

    def _member(self, file: ParsedFile, reference: Reference, receiver: str) -> Resolution:
        variable = file.variable(receiver, reference.line)
        if receiver in SELF or (receiver in SUPER and not variable):
            lineage = self._own_lineage(file, reference.line)
            lineage = lineage[1:] if receiver in SUPER else lineage
        elif receiver in file.imports and not file.is_local(receiver, reference.line):
            return self._of_import(file, file.imports[receiver], reference)
        else:
            lineage = self._lineage_of_type(file, variable.type if variable else receiver, reference.line)
        if members := self._members(lineage, reference.name):
            return Resolution(members, is_certain=True)
        return self._by_name_alone(file, reference)

    def _of_import(self, file: ParsedFile, imported: Import, reference: Reference) -> Resolution:
        """A name after an imported one, which may stand for a module, a type or a value."""
        if imported.name is None:
            return self._imported(file, imported.module, reference.name)
        holder = self._imported(file, imported.module, imported.name)
        if not holder.symbols:
            # It is a submodule, or else it stands for the module itself, as JavaScript's default import does.
            submodule = f"{imported.module.removesuffix('.')}.{imported.name}"
            is_submodule = self._files_of(file.language, file.path, submodule)
            return self._imported(file, submodule if is_submodule else imported.module, reference.name)
        if members := self._members(self.lineage(holder.symbols[0]), reference.name):
            return Resolution(members, holder.is_certain)
        return self._by_name_alone(file, reference)

    def _imported(self, file: ParsedFile, module: str, name: str, depth: int = 0) -> Resolution:
        """What an import brings in, through any re-exports. Nothing, if it comes from outside the repository."""
        paths, found = self._files_of(file.language, file.path, module), self._top_level(file, name)
        if defined := [each for each in found if each.path in paths]:
            return Resolution(defined, _is_one(defined))
        for path in paths[:_MAX_REEXPORTS] if depth < _MAX_REEXPORTS else []:
            if passed_on := self.file(path).imports.get(name):
                return self._imported(self.file(path), passed_on.module, passed_on.name or name, depth + 1)
        # It may come by `import *`, or from a namespace that is not named after its folder.
        return Resolution(found) if paths or file.language.scope == "repository" else NOTHING

    def _by_name_alone(self, file: ParsedFile, reference: Reference) -> Resolution:
        return Resolution([each for each in self._candidates(file, reference.name) if each.definition.owner])

    def _own_lineage(self, file: ParsedFile, line: int) -> list[Symbol]:
        user = file.enclosing(line)
        if user is None:
            return []
        owner = Symbol(file.path, user) if user.kind in TYPES else self.owner(Symbol(file.path, user))
        return self.lineage(owner) if owner else []

    def _lineage_of_type(self, file: ParsedFile, written: str, line: int) -> list[Symbol]:
        """The lineage of a type as it is written in a file, or of what a function of that name returns."""
        qualifier, _, name = written.rpartition(".")
        if not name:
            return []
        found = self.resolve(file, Reference(name, line, "uses", qualifier or None))
        if not found.is_certain:
            return []
        symbol = found.symbols[0]
        if symbol.definition.kind in TYPES:
            return self.lineage(symbol)
        other = self.file(symbol.path)
        result = self.resolve(other, Reference(other.result_type(symbol.definition), 0, "uses"))
        return self.lineage(result.symbols[0]) if result.is_certain else []

    def _members(self, lineage: list[Symbol], name: str) -> list[Symbol]:
        """The definitions of a member in the first type that has it."""
        for owner in lineage:
            found = [each for each in self.named(name) if each.definition.owner and self.owner(each) == owner]
            if found:
                return found
        return []

    def _bases_of(self, owner: Symbol) -> list[Symbol]:
        if owner not in self._bases:
            self._bases[owner] = []  # first, as types can extend each other
            file = self.file(owner.path)
            for reference in file.references:
                heir = file.enclosing(reference.line) if reference.verb == "extends" else None
                if heir and heir.symbol == owner.name:
                    found = self.resolve(file, reference)
                    self._bases[owner] += found.symbols[:1] if found.is_certain else []
        return self._bases[owner]


def _nearest(symbols: list[Symbol], path: str) -> list[Symbol]:
    """Those in the same file, else those in the same folder, else all."""
    same_file = [each for each in symbols if each.path == path]
    same_folder = [each for each in symbols if posixpath.dirname(each.path) == posixpath.dirname(path)]
    return same_file or same_folder or symbols


def _is_one(symbols: list[Symbol]) -> bool:
    return len({(each.path, each.name) for each in symbols}) == 1
