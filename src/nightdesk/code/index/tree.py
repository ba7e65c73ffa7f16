"""Describes a repository's folders in a bounded number of lines."""

from collections import Counter
from collections.abc import Sequence

from nightdesk.code.index.roles import suffix_of
from nightdesk.text import count

_MAX_DEPTH = 12


def tree(paths: Sequence[str], folder: str = "", limit: int = 80) -> str:
    """The entries under `folder` (which is "" or ends in "/"), as deep as fits in `limit` lines."""
    inside = [path.removeprefix(folder).split("/") for path in paths if path.startswith(folder)]
    entries = _deepest_that_fit(inside, limit)
    folders_first = sorted(entries, key=lambda name: (not name.endswith("/"), name))
    lines = []
    for name in sorted(folders_first[:limit]):
        size = f" ({count(entries[name], 'file')})" if name.endswith("/") else ""
        lines.append(folder + name + size)
    if len(entries) > limit:
        lines.append(f"and {len(entries) - limit:,} more")
    return "\n".join(lines)


def _deepest_that_fit(paths: Sequence[list[str]], limit: int) -> Counter[str]:
    """Go down a level at a time. Where a level's files do not fit, its folders alone may."""
    entries = _entries(paths, 1)
    for depth in range(2, _MAX_DEPTH):
        deeper = _entries(paths, depth)
        folders = Counter({name: size for name, size in deeper.items() if name.endswith("/")})
        if len(deeper) <= limit:
            entries = deeper
        elif len(entries | folders) <= limit:
            entries |= folders
        else:
            break
    return entries


def _entries(paths: Sequence[list[str]], depth: int) -> Counter[str]:
    """The files and folders down to a depth, each with its number of files. A folder ends in "/"."""
    entries: Counter[str] = Counter()
    for parts in paths:
        name = "/".join(parts[:depth])
        entries[f"{name}/" if len(parts) > depth else name] += 1
    return entries


def file_types(paths: Sequence[str], limit: int = 8) -> str:
    kinds = Counter(suffix_of(path)[:20] for path in paths)
    return ", ".join(f"{kind} {number:,}" for kind, number in kinds.most_common(limit))
