"""Works out which files an import leads to."""

import posixpath
import re
from collections import defaultdict
from functools import cache

from nightdesk.code.index.index import Snapshot
from nightdesk.code.languages import Language, language_of

_INSIDE = re.compile(r"^(?:(?:crate|super|self)(?:::|$))+|^[@~]/")
"""The start of an import that is known to stay in the repository, though not from where."""


class Modules:
    def __init__(self, index: Snapshot) -> None:
        self._repository = index.repository
        self._published_name = cache(self._read_published_name)
        self._files_at: defaultdict[str, list[str]] = defaultdict(list)
        """By place, which is a path as an import names it: with no extension, or a package's folder."""
        for file in index.files.values():
            if language := language_of(file.path):
                for place in _places(language, file.path):
                    self._files_at[place].append(file.path)

    def files_of(self, language: Language, importer: str, module: str) -> list[str]:
        """Empty if the module is not in this repository."""
        if module.startswith("."):
            return self._files_at.get(_relative_place(importer, module), [])
        if inside := _INSIDE.match(module):
            rest = module[inside.end() :]
            return self._ending_with(rest) if rest else self._beside(importer)
        if language.manifest:
            name = self._published_name(language)
            is_own = name and f"{module}/".startswith(f"{name}/")
            return self._files_at.get(module.removeprefix(name).strip("/"), []) if is_own else []
        return [path for path in self._ending_with(module) if not self._is_nested(language, path, module)]

    def _ending_with(self, module: str) -> list[str]:
        found = []
        for place, files in self._files_at.items():
            if f"/{self._repository.root.name}/{place}".removesuffix("/").endswith(f"/{_as_path(module)}"):
                found += files
        return found

    def _is_nested(self, language: Language, path: str, module: str) -> bool:
        """Whether a file is inside a package that the import does not name: `import json` is not `flask/json.py`."""
        place, suffix = posixpath.splitext(path)
        place = place.removesuffix(f"/{language.package_file}")
        if not f"/{place}".endswith(f"/{_as_path(module)}"):  # the import starts with the repository's own name
            return False
        return place.removesuffix(_as_path(module)) + language.package_file + suffix in self._repository.stats

    def _beside(self, importer: str) -> list[str]:
        folder = posixpath.dirname(importer)
        return [path for files in self._files_at.values() for path in files if posixpath.dirname(path) == folder]

    def _read_published_name(self, language: Language) -> str:
        """The name by which the repository's own tests and examples import it."""
        found = re.search(language.manifest_name, self._repository.read(language.manifest) or "")
        return found[1] if found else ""


def _as_path(module: str) -> str:
    return re.sub(r"::|[.\\]", "/", re.sub(r"\.(h|hh|hpp|rb)$", "", module))


def _places(language: Language, path: str) -> list[str]:
    place = posixpath.splitext(path)[0].removesuffix(".d")
    folder, name = posixpath.split(place)
    stands_for_folder = language.scope != "file" or name == language.package_file
    return [place, folder] if stands_for_folder else [place]


def _relative_place(importer: str, module: str) -> str:
    """Where `../lib/a.js` or Python's `..lib.a` leads."""
    if "/" in module or not importer.endswith((".py", ".pyi")):
        steps = re.sub(r"\.([cm]?[jt]sx?|h|hpp)$", "", module)
    else:
        name = module.lstrip(".")
        steps = "../" * (len(module) - len(name) - 1) + name.replace(".", "/")
    place = posixpath.normpath(posixpath.join(posixpath.dirname(importer), steps))
    return "" if place == "." else place
