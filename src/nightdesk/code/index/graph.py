"""Who calls, uses and extends whom: worked out from names and imports, on demand, with no type checker."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Literal, NamedTuple

from nightdesk.code.index.commentary import header_end
from nightdesk.code.index.index import Snapshot
from nightdesk.code.index.modules import Modules, likeness
from nightdesk.code.index.references import files_mentioning, mentions_in
from nightdesk.code.index.roles import Role, role_of
from nightdesk.code.index.syntax import Definition, language_of
from nightdesk.code.index.terms import joined, parts_of
from nightdesk.code.index.usages import Program, Use

_SELF = ("self", "this", "cls", "Self")
_BUILT_IN = ("toString", "to_string", "forEach", "indexOf", "isEmpty", "is_empty", "hashCode", "into_iter", "as_ref")
_TYPES = ("class", "type")
_TYPE = r"(?:new |&mut |[&*\"'])?(?:(\w+)\.)?([A-Z]\w+)"
_PACKAGE_FILE = re.compile(r"(^|/)(__init__|index|mod|lib)\.\w+$")
_BRACKETED = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
_MAX_LINES = 400  # of one definition
_MAX_FILES = {"source": 40, "test": 12, "example": 6}  # searched for the users of one name
_MAX_MENTIONS = 40  # in one file
_MAX_MEMBERS = 300
_MAX_ANCESTORS = 12
_MAX_REEXPORTS = 4


class Symbol(NamedTuple):
    path: str
    definition: Definition

    @property
    def name(self) -> str:
        return self.definition.symbol

    @property
    def role(self) -> Role:
        return role_of(self.path)


class Edge(NamedTuple):
    path: str
    line: int
    user: Symbol | None
    """None at the top level of a file."""
    verb: Literal["calls", "uses", "extends", "overrides"]
    used: Symbol
    guessed: bool
    """Matched by name alone: nothing in the file says what the receiver is."""


class Graph:
    def __init__(self, index: Snapshot) -> None:
        self.index, self.modules = index, Modules(index)
        # Each question is answered once, and forgotten with the graph.
        self.program, self.named, self.bases = cache(self._program), cache(self._named), cache(self._bases)
        self.links_from, self.links_to = cache(self._links_from), cache(self._links_to)

    def symbol(self, path: str, definition: Definition) -> Symbol:
        """Overloads, and a Rust type's `impl` blocks, are one symbol: the fullest definition."""
        alike = self.program(path).by_symbol.get(definition.symbol, [])
        return Symbol(path, max(alike, key=_fullness, default=definition))

    def symbol_at(self, path: str, line: int) -> Symbol | None:
        found = self.program(path).enclosing(line)
        return found and self.symbol(path, found)

    def parent(self, member: Symbol) -> Symbol | None:
        """The type that a method belongs to. In JavaScript, that may be any function or object."""
        name = member.name.rpartition(".")[0]
        types = [
            each
            for each in self.named(name.rpartition(".")[2])
            if each.definition.kind in _TYPES or (each.path == member.path and language_of(each.path) == "javascript")
        ]
        types = [each for each in types if each.name == name]
        near = [each for each in types if posixpath.dirname(each.path) == posixpath.dirname(member.path)]
        return next((each for each in types if each.path == member.path), near[0] if near else None)

    def members(self, owner: Symbol) -> list[Symbol]:
        found = self.program(owner.path).by_owner.get(owner.name, [])
        return [self.symbol(owner.path, each) for each in found[:_MAX_MEMBERS]]

    def lineage(self, owner: Symbol) -> list[Symbol]:
        """A type, then its ancestors in this repository."""
        line = [owner]
        for each in line:
            line += [link.used for link in self.bases(each) if link.used not in line][: _MAX_ANCESTORS - len(line)]
        return line

    def subclasses(self, base: Symbol) -> list[Edge]:
        return [link for link in self.links_to(base) if link.verb == "extends"]

    def overrides(self, method: Symbol) -> list[Edge]:
        """The methods of the same name in types that descend from its own."""
        owner = self.parent(method)
        others = [each for each in self.named(method.definition.name) if each != method and "." in each.name]
        return [
            Edge(each.path, each.definition.line, each, "overrides", method, guessed=False)
            for each in (others[:_MAX_MENTIONS] if owner and method.definition.kind == "function" else [])
            if (heir := self.parent(each)) and heir != owner and owner in self.lineage(heir)
        ]

    def exports(self, symbol: Symbol) -> list[tuple[str, int]]:
        """The package files, such as `__init__.py` and `index.ts`, that pass it on, each with its line."""
        found = []
        for file, _ in files_mentioning(self.index, symbol.name) if "." not in symbol.name else []:
            imported = _PACKAGE_FILE.search(file.path) and self.program(file.path).imports.get(symbol.name)
            if imported and self._imported(file.path, imported.module, imported.name or symbol.name) == symbol:
                found.append((file.path, imported.line))
        return found

    def _program(self, path: str) -> Program:
        return Program(self.index.repository, path, self.index.repository.read(path) or "")

    def _named(self, name: str) -> list[Symbol]:
        fullest: dict[tuple[str, str], Definition] = {}
        for file, found in self.index.defined(name):
            if found.kind not in ("section", "test") and file.role != "vendored":
                key = (file.path, found.symbol)
                fullest[key] = max(fullest.get(key, found), found, key=_fullness)
        return [Symbol(path, found) for (path, _), found in fullest.items()]

    def _bases(self, owner: Symbol) -> list[Edge]:
        program, links = self.program(owner.path), []
        for found in program.by_symbol.get(owner.name, []):
            if found.kind in ("class", "impl"):
                end = header_end(program.lines, found)
                header = _BRACKETED.sub("", _BRACKETED.sub("", " ".join(program.lines[found.line - 1 : end])))
                named = set(re.findall(r"\w+", re.split(r"\{|\b(?:where|for)\b|\)\s*:", header)[0]))
                for use in program.uses(found.line, end):
                    base = self._by_scope(program, use) if use.name in named else None
                    if base and base != owner and base.definition.kind in _TYPES:
                        links.append(Edge(owner.path, use.line, owner, "extends", base, guessed=False))
        return links

    def _links_from(self, user: Symbol) -> list[Edge]:
        """The first use of each thing, in order. A type's are those outside its methods."""
        program, found = self.program(user.path), user.definition
        links = {link.used: link for link in self.bases(user)}
        methods = [each.definition for each in self.members(user) if found.kind != "function"]
        start = header_end(program.lines, found) + 1 if found.end > found.line and found.kind != "variable" else 0
        for use in program.uses(start or found.line, min(found.end, found.line + _MAX_LINES)):
            if not any(each.kind == "function" and each.start <= use.line <= each.end for each in methods):
                link = self._link(program, use, user)
                if link and (link.used not in links or (link.verb, links[link.used].verb) == ("calls", "uses")):
                    links[link.used] = link
        return sorted(links.values(), key=lambda link: link.line)

    def _links_to(self, used: Symbol) -> list[Edge]:
        """One for each definition that uses or overrides it: source first, then tests and examples."""
        links: dict[object, Edge] = {}
        for program, use in self._uses_of(used):
            user = self.symbol_at(program.path, use.line)
            extends = [link for link in self.bases(user) if link.line == use.line] if user else []
            link = next((each for each in extends if each.used == used), None) or self._link(program, use, user)
            key = user or program.path
            if link and link.used == used and (key not in links or (link.verb, links[key].verb) == ("calls", "uses")):
                links[key] = link
        return list((links | {link.user: link for link in self.overrides(used)}).values())

    def _uses_of(self, used: Symbol) -> Iterator[tuple[Program, Use]]:
        name = used.definition.name
        files = [pair for pair in files_mentioning(self.index, name) if language_of(pair[0].path)]
        files.sort(
            key=lambda pair: (pair[0].path != used.path, -round(likeness(pair[0].path, used.path)), -len(pair[1]))
        )
        for role, most in _MAX_FILES.items():
            for file, numbers in [pair for pair in files if pair[0].role == role][:most]:
                for mention in islice(mentions_in(self.index, name, file, numbers), _MAX_MENTIONS):
                    program = self.program(file.path)
                    if mention.line not in program.import_lines:
                        yield from (
                            (program, use) for use in program.uses(mention.line, mention.line) if use.name == name
                        )

    def _link(self, program: Program, use: Use, user: Symbol | None) -> Edge | None:
        is_plain_word = use.name.islower() and len(parts_of(use.name)) == 1
        if use.line in program.import_lines or (is_plain_word and use.receiver is None and not use.is_call):
            return None  # more likely a local variable than the function of that name
        used, guessed = self._by_scope(program, use) or self._by_type(program, use, user), False
        if used is None and use.receiver not in (None, *_SELF, "super", *program.imports):
            used, guessed = self._by_name(program, use), True
        if used is None or used == user or (user and used.name.startswith(f"{user.name}.") and not use.receiver):
            return None
        if user and not use.is_call and user.name.startswith(f"{used.name}."):
            return None  # a method naming its own type
        return Edge(program.path, use.line, user, "calls" if use.is_call else "uses", used, guessed)

    def _by_scope(self, program: Program, use: Use) -> Symbol | None:
        """A top-level name of this file or package, or one that it imports."""
        imported = program.imports.get(use.name if use.receiver is None else use.receiver)
        if imported and use.receiver is None:
            return self._imported(program.path, imported.module, imported.name or use.name)
        if imported and (module := self.modules.submodule(program.path, imported)):
            return self._imported(program.path, module, use.name)
        if use.receiver is not None:
            return None
        folder, whole_package = posixpath.dirname(program.path), language_of(program.path) in ("go", "java")
        near = [each for each in self._top_level(use.name, program.path) if posixpath.dirname(each.path) == folder]
        return next((each for each in near if each.path == program.path), near[0] if near and whole_package else None)

    def _imported(self, importer: str, module: str, name: str) -> Symbol | None:
        """Follows re-exports. Where that fails, takes the definition whose path is most like the module's name."""
        for _ in range(_MAX_REEXPORTS):
            if self.modules.is_external(importer, module):
                return None
            found = [each for each in self._top_level(name, importer) if each.path != importer]
            path = self.modules.file_of(importer, module)
            if exact := [each for each in found if each.path == path]:
                return exact[0]
            if not (path and (passed_on := self.program(path).imports.get(name))):
                break
            importer, module, name = path, passed_on.module, passed_on.name or name
        found = [each for each in found if each.role in ("source", role_of(importer))]
        return max(found, key=lambda each: (likeness(each.path, module), likeness(each.path, importer)), default=None)

    def _top_level(self, name: str, user: str) -> list[Symbol]:
        return [each for each in self.named(name) if each.name == name and _alike(each.path, user)]

    def _by_type(self, program: Program, use: Use, user: Symbol | None) -> Symbol | None:
        """A member of `self`, of a named type, or of a variable whose type is written nearby."""
        if not any("." in each.name for each in self.named(use.name)):
            return None
        if use.receiver in (*_SELF, "super") or (use.receiver is None and program.path.endswith(".java")):
            owner = user and (user if user.definition.kind in _TYPES else self.parent(user))
            return self._member(self.lineage(owner)[use.receiver == "super" :], use.name) if owner else None
        if not use.receiver:
            return None
        near = "\n".join(program.lines[user.definition.line - 1 : use.line][-_MAX_LINES:] if user else [])
        name = re.escape(use.receiver)
        typed = rf"\b{name}(?: ?(?::|=|:=) ?| ){_TYPE}|\b([A-Z]\w+) {name}\b"
        attribute = rf"(?:self|this)\.{name}(?: =|:) {_TYPE}"
        module, *names = next(iter(re.findall(typed, near) or re.findall(attribute, program.text)), ("", use.receiver))
        owner = self._by_scope(program, Use("".join(names), module or None, use.line, is_call=False))
        return self._member(self.lineage(owner), use.name) if owner and owner.definition.kind in _TYPES else None

    def _by_name(self, program: Program, use: Use) -> Symbol | None:
        """`app.run()` may well be `App.run`, and a method with a name like no other is surely that one."""
        found = [each for each in self.named(use.name) if "." in each.name and each.definition.kind == "function"]
        found = [each for each in found if each.role == "source" and _alike(each.path, program.path)]
        if len(found) > _MAX_MENTIONS or use.name.startswith("__") or use.name in _BUILT_IN:
            return None
        lineages = {each: self.lineage(owner) for each in found if (owner := self.parent(each))}
        fitting = [
            each for each, line in lineages.items() if joined(use.receiver or "") in [joined(one.name) for one in line]
        ]
        if not fitting and len(parts_of(use.name)) > 1:
            fitting = list(lineages)
        roots = [each for each in fitting if all(lineages[each][0] in lineages[other] for other in fitting)]
        return roots[0] if roots else None

    def _member(self, lineage: list[Symbol], name: str) -> Symbol | None:
        found = (
            each
            for owner in lineage
            for each in self.named(name)
            if each.name == f"{owner.name}.{name}" and self.parent(each) == owner
        )
        return next(found, None)


def _fullness(found: Definition) -> tuple[bool, int]:
    return found.kind != "impl", found.end - found.start


def _alike(one: str, other: str) -> bool:
    """Whether two files are in languages that can call each other."""
    languages = {language_of(one), language_of(other)}
    return len(languages) == 1 or languages <= {"javascript", "typescript", "tsx"}
