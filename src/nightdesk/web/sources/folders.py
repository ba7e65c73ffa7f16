"""Finds the documents that files and folders stand for, and names the files that it leaves out."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nightdesk.documents.formats import READABLE, is_readable
from nightdesk.documents.paths import THIRD_PARTY_FOLDERS, is_private, is_report
from nightdesk.errors import InputError
from nightdesk.evidence.sources import Unread
from nightdesk.settings.project import Project

MAX_FILES = 20_000
MAX_TOTAL_BYTES = 2**30

_NAMES_SHOWN = 5
_SPHINX_COPIES = ("_sources", "_static")
_OTHER_DOCUMENTS = """.pages .numbers .one .msg .eml .mbox .mht .mhtml .webarchive .mobi .azw3 .djvu .xps .chm .wpd .wps
    .pub .vsdx .gdoc .gsheet .gslides .enex .tif .tiff .zip .7z .rar"""
"""Types that hold prose, as an image or a style sheet does not."""


@dataclass(frozen=True)
class Omission:
    """Why a file in a folder is not read."""

    reason: str
    might_answer: bool = False


_HIDDEN = Omission("hidden files and third-party folders are not read")
_PRIVATE = Omission("key files and nightdesk's own output are never read")
_OUTSIDE = Omission("links that lead out of the folder are not followed. Name the target with --source", True)
_LOCKED = Omission("the folder cannot be opened. Check its permissions", True)
_OTHER_DOCUMENT = Omission("this type of file is not read. Unpack it, or save it as PDF", True)
_NO_DOCUMENT = Omission("not a type of document. A text file is read if you name it with --source")


@dataclass
class Listing:
    files: dict[str, Path] = field(default_factory=dict)
    """By path from the project."""
    unread: list[Unread] = field(default_factory=list)


def list_documents(project: Project, sources: Sequence[str]) -> Listing:
    """The documents among these files and folders. Raises InputError for a source that gives none."""
    listing, total_bytes = Listing(), 0
    omitted: dict[Omission, list[str]] = defaultdict(list)
    for source in sources:
        for path, omission in _files_of(project, project.root / Path(source).expanduser()):
            name = project.relative(path)
            if omission:
                omitted[omission].append(name)
            elif name not in listing.files:
                listing.files[name] = path
                total_bytes += path.stat().st_size
            if len(listing.files) > MAX_FILES or total_bytes > MAX_TOTAL_BYTES:
                limit = f"{MAX_FILES:,} documents or 1 GB"
                raise InputError(f"{source} takes the sources past {limit}. Name a smaller folder.")
    for omission, names in omitted.items():
        if left_out := [name for name in dict.fromkeys(names) if name not in listing.files]:
            listing.unread += _as_unread(left_out, omission)
    return listing


def refuse_if_private(path: Path) -> None:
    if _is_private(path) or _is_private(path.resolve()):
        raise InputError(f"{path} is not read: it is a key file or nightdesk's own output.")


def _as_unread(names: list[str], omission: Omission) -> list[Unread]:
    """One entry for each file that might answer, and one for all the others, as a site has hundreds of images."""
    if omission.might_answer:
        return [Unread(source=name, reason=omission.reason, might_answer=True) for name in names]
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return [Unread(source=", ".join(names[:_NAMES_SHOWN]) + more, reason=omission.reason)]


def _files_of(project: Project, given: Path) -> Iterator[tuple[Path, Omission | None]]:
    if not os.path.exists(given):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        advice = "Give a file, a folder, or a URL that starts with https://."
        raise InputError(f"The source {project.relative(given)} does not exist. {advice}")
    if not given.is_dir():
        refuse_if_private(given)
        if not given.is_file():
            raise InputError(f"{given} is not read: it is a pipe or a device. Save its text in a file.")
        yield given.resolve(), None
        return
    others, has_document = [], False
    for path, omission in _walk(given.resolve(), project.home):
        if omission is None:
            has_document = True
        elif omission != _HIDDEN:
            others.append(path.name)
        yield path, omission
    if not has_document:
        such_as = f", only files such as {', '.join(others[:_NAMES_SHOWN])}" if others else ""
        raise InputError(f"The source {given} holds no documents{such_as}. {READABLE} are read, but no hidden file.")


def _walk(root: Path, home: Path) -> Iterator[tuple[Path, Omission | None]]:
    locked: list[OSError] = []
    for folder, subfolders, names in os.walk(root, onerror=locked.append):
        here = Path(folder)
        unwanted = (*THIRD_PARTY_FOLDERS, *(_SPHINX_COPIES if "searchindex.js" in names else ()))
        subfolders.sort()
        for name in list(subfolders):
            if name.startswith(".") or name in unwanted or here / name == home:
                subfolders.remove(name)
                yield here / name, _HIDDEN
            elif not Path(os.path.realpath(here / name)).is_relative_to(root):
                yield here / name, _OUTSIDE
        for name in sorted(names):
            target = Path(os.path.realpath(here / name))
            omission = _omission(here / name, target, root)
            yield (here / name if omission else target), omission
    for error in locked:
        yield Path(error.filename), _LOCKED


def _omission(path: Path, target: Path, root: Path) -> Omission | None:
    if path.name.startswith((".", "~$")):  # the second is Office's lock file
        return _HIDDEN
    if _is_private(path) or _is_private(target):
        return _PRIVATE
    if not is_readable(path.name):
        return _OTHER_DOCUMENT if path.suffix.lower() in _OTHER_DOCUMENTS.split() else _NO_DOCUMENT
    if not target.is_relative_to(root):
        return _OUTSIDE
    return None if target.is_file() else _NO_DOCUMENT


def _is_private(path: Path) -> bool:
    return is_report(str(path)) or is_private(path.as_posix())
