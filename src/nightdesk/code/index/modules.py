"""Works out which file an import leads to, or that it leads out of the repository."""

import posixpath
import re
from functools import cached_property

from nightdesk.code.index.index import Snapshot
from nightdesk.code.index.syntax import language_of
from nightdesk.code.index.usages import Import

_FOLDER_FILES = ("__init__", "index", "mod")


class Modules:
    def __init__(self, index: Snapshot) -> None:
        self._repository = index.repository
        self._paths = [file.path for file in index.files.values() if language_of(file.path)]

    def is_external(self, importer: str, module: str) -> bool:
        first, *rest = _segments(module) or [""]
        if module.startswith((".", "@/", "~/")) or first in ("crate", "super", "self"):
            return False
        match language_of(importer):
            case "python" | "rust":
                return first not in self._packages
            case "go":
                return not f"{module}/".startswith(self._declared("go.mod", r"module (\S+)") + "/")
            case "java":
                return not any(f"/{folder}".endswith("/".join(["", first, *rest][:4])) for folder in self._folders)
        return not f"{module}/".startswith(self._declared("package.json", r'"name":\s*"([^"]+)"') + "/")

    def file_of(self, importer: str, module: str) -> str | None:
        """For Python, and for JavaScript's relative imports. Others go by `likeness`."""
        folder = posixpath.dirname(importer)
        if language_of(importer) != "python":
            place = posixpath.normpath(posixpath.join(folder, re.sub(r"(/index)?(\.[cm]?[jt]s)?$", "", module)))
            return self._by_place.get(place) if module.startswith(".") else None
        if dots := len(module) - len(module.lstrip(".")):
            return self._by_place.get(
                posixpath.normpath(posixpath.join(folder, *[".."] * (dots - 1), *_segments(module)))
            )
        first, *rest = _segments(module) or [""]
        return self._by_place.get("/".join([self._packages.get(first, first), *rest]).removeprefix("./"))

    def submodule(self, importer: str, imported: Import) -> str | None:
        """The module that an imported name stands for, unless it stands for a class or the like."""
        if imported.name is None or (language_of(importer) == "rust" and imported.name.islower()):
            return imported.module + (f"::{imported.name}" if imported.name else "")
        if language_of(importer) != "python":  # `const utils = require("./utils")`
            return imported.module if imported.name in _segments(imported.module)[-2:] else None
        module = f"{imported.module.removesuffix('.')}.{imported.name}"
        return module if self.file_of(importer, module) else None

    def _declared(self, manifest: str, pattern: str) -> str:
        """The name that the repository is published under, by which its tests and examples import it."""
        found = re.search(pattern, self._manifests[manifest])
        return found[1] if found else ""

    @cached_property
    def _manifests(self) -> dict[str, str]:
        return {name: self._repository.read(name) or "" for name in ("go.mod", "package.json")}

    @cached_property
    def _by_place(self) -> dict[str, str]:
        return {_place(path): path for path in reversed(self._paths)}

    @cached_property
    def _folders(self) -> set[str]:
        paths = [path.split("/") for path in self._paths]
        return {"/".join(parts[:depth]) for parts in paths for depth in range(1, len(parts))}

    @cached_property
    def _packages(self) -> dict[str, str]:
        """What an absolute import can start with, and where it lies: whatever is not itself inside a package."""
        listed = self._repository.stats
        places = sorted(
            {*self._folders, *(_place(path) for path in self._paths if path.endswith(".py"))},
            key=lambda place: (-len(place), place),
        )
        outer = [place for place in places if posixpath.join(posixpath.dirname(place), "__init__.py") not in listed]
        packages = {posixpath.basename(place).replace("-", "_"): place for place in outer if place.count("/") < 3}
        return packages | ({self._repository.root.name: "."} if "__init__.py" in listed else {})


def module_name(path: str) -> str:
    return posixpath.basename(_place(path))


def likeness(path: str, module: str) -> float:
    """How much of a file's path a module's name, or another path, holds. The file's own name counts most."""
    own, wanted = _segments(_place(path)), _segments(module)
    return sum(segment in wanted for segment in own) / (len(own) + 1) + bool(own and own[-1] in wanted[-2:])


def _place(path: str) -> str:
    """A path as an import names it: with no extension, and a package's own file as its folder."""
    folder, name = posixpath.split(posixpath.splitext(path)[0].removesuffix(".d"))
    return folder or "." if name in _FOLDER_FILES else posixpath.join(folder, name)


def _segments(path_or_module: str) -> list[str]:
    return re.findall(r"[\w-]+", path_or_module)
