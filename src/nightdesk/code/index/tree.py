"""Describes a repository's folders in a bounded number of lines."""

from collections import Counter
from collections.abc import Sequence

from nightdesk.documents.paths import suffix_of
from nightdesk.text import count


def tree(paths: Sequence[str], folder: str = "", limit: int = 80) -> str:
    """The entries under `folder` (which is "" or ends in "/"), as deep as fits in `limit` lines."""
    inside = [path[len(folder) :].split("/") for path in paths if path.startswith(folder)]
    entries = _entries(inside, 1)
    for depth in range(2, 12):
        deeper = _entries(inside, depth)
        folders = Counter({name: size for name, size in deeper.items() if name.endswith("/") or "/" not in name})
        if len(deeper) <= limit:
            entries = deeper
        elif len(entries | folders) <= limit:
            entries |= folders
        else:
            break
    names = sorted(sorted(entries, key=lambda name: (not name.endswith("/"), name))[:limit])
    lines = [folder + name + (f" ({count(entries[name], 'file')})" if name.endswith("/") else "") for name in names]
    return "\n".join(lines + ([f"and {len(entries) - limit:,} more"] if len(entries) > limit else []))


def _entries(paths: Sequence[list[str]], depth: int) -> Counter[str]:
    return Counter("/".join(parts[:depth]) + ("/" if len(parts) > depth else "") for parts in paths)


def file_types(paths: Sequence[str], limit: int = 8) -> str:
    kinds = Counter(suffix_of(path)[:20] for path in paths)
    return ", ".join(f"{kind} {number:,}" for kind, number in kinds.most_common(limit))
