"""Clones, under the home, of repositories that are given by URL. They are shallow until their history is needed."""

import logging
import posixpath
import re
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from nightdesk.code.index.forges import parse_browser_link
from nightdesk.code.index.git import ask_git, run_git
from nightdesk.errors import InputError, NightdeskError, SetupError
from nightdesk.text import digest, one_line, slug

log = logging.getLogger(__name__)

_PROTOCOLS = "https:http:ssh:git:file"
_URL = re.compile(r"(?:https?|ssh|git|file)://[^\s-]|\w[\w.-]*@\w[\w.-]*:[^\s:]", re.IGNORECASE)
_HOST = re.compile(r"(?:\w+://)?(?:[^/@]*@)?([^/:]*)")
_CREDENTIALS = re.compile(r"^(https?://)([^/]*)@|^(\w+://[^/:@]*):([^/]*)(?=@)", re.IGNORECASE)
_FETCH = ("fetch", "-q", "--no-recurse-submodules", "--no-write-fetch-head", "--update-head-ok")
_TIP = "refs/remotes/origin/HEAD"
_ALL_REFS = ("+refs/tags/*:refs/tags/*", "+refs/heads/*:refs/heads/*", "+refs/heads/*:refs/remotes/origin/*")
_SECONDS = 900
_MAX_SUBMODULES = 20


class _GitFailed(Exception):
    """The message is git's own first line, without credentials."""


def is_git_url(repo: str) -> bool:
    """Whether it is an https, http, ssh, git or file URL, or `user@host:path`."""
    return _URL.match(repo.removeprefix("git+")) is not None


def without_credentials(url: str) -> str:
    """The URL as it may be shown or stored."""
    return _CREDENTIALS.sub(lambda match: match[1] or match[3], url.removeprefix("git+"))


def checkout(repo: str, home: Path, *, or_earlier: bool = True, with_history: bool = False) -> Path:
    """Clone or update a repository, and return the folder that the URL names.

    With `or_earlier`, a failed update is only a warning.
    """
    shown = without_credentials(repo)
    if not is_git_url(repo):
        raise InputError(f"{shown} is not a git URL. Use https://, ssh://, git://, file:// or user@host:path.")
    link = parse_browser_link(shown)
    name = (link.repository if link else shown).rstrip("/").removesuffix(".git")
    key = digest(name, link.place, length=12) if link else digest(name, length=12)
    clone = home / "repos" / key / slug(re.split("[/:]", name)[-1], 60)
    clone.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(clone.parent / ".lock"):
        is_cloned = (clone / ".git" / "index").exists()
        log.info("%s %s", "Updating" if is_cloned else "Cloning", shown)
        if not is_cloned:
            shutil.rmtree(clone, ignore_errors=True)
            clone.mkdir()
        try:
            _update(clone, repo.removeprefix("git+"), with_history)
        except _GitFailed as failure:
            if not (is_cloned and or_earlier):
                raise NightdeskError(
                    f"Cannot clone {shown}: {failure} Check the URL, and that git needs no prompt."
                ) from None
            log.warning("Cannot update %s: %s The earlier clone is used.", shown, failure)
    return _linked_folder(clone, shown)


def fetch_history(folder: Path, home: Path) -> None:
    """Give a shallow clone of ours all of its commits, branches and tags. Any other is left alone."""
    clones = home.resolve() / "repos"
    if clones not in folder.parents:
        return
    clone = clones.joinpath(*folder.relative_to(clones).parts[:2])
    with FileLock(clone.parent / ".lock"):
        url = _setting(clone, "remote.origin.url")
        if url and _is_shallow(clone):
            log.info("Fetching the history of %s", url)
            try:
                revision = _setting(clone, "nightdesk.revision")
                _git(clone, *_FETCH, "--unshallow", "--", url, revision, *_ALL_REFS, url=url)
            except _GitFailed as failure:
                log.warning("Cannot fetch the history of %s: %s", url, failure)


def _update(clone: Path, written: str, with_history: bool) -> None:
    has_history = (clone / ".git" / "index").exists() and not _is_shallow(clone)
    _git(clone, "init", "-q", "--template=")
    url, revision, path = _parts_of(clone, written)
    if has_history or with_history:
        depth = ["--unshallow"] if _is_shallow(clone) else []
        _git(clone, *_FETCH, *depth, "--", url, f"+{revision}:{_TIP}", *_ALL_REFS, url=url)
        _git(clone, "checkout", "-q", "--force", "--detach", "--no-recurse-submodules", _TIP)
    else:
        _check_out_one_commit(clone, url, revision)
    settings = {"remote.origin.url": without_credentials(url), "nightdesk.revision": revision, "nightdesk.path": path}
    for name, value in settings.items():
        _git(clone, "config", "--", name, value)
    _update_submodules(clone, url)


def _check_out_one_commit(folder: Path, url: str, revision: str) -> None:
    _git(folder, *_FETCH, "--depth=1", "--no-tags", "--", url, f"+{revision}:{_TIP}", url=url)
    _git(folder, "checkout", "-q", "--force", "--detach", "--no-recurse-submodules", _TIP)


def _parts_of(clone: Path, written: str) -> tuple[str, str, str]:
    """The URL to fetch from, the revision and the path that a URL names."""
    link = parse_browser_link(written)
    if link is None or (written.startswith("file://") and Path(written.removeprefix("file://")).exists()):
        return written, "HEAD", ""
    listing = _git(clone, "ls-remote", "--", link.repository, url=link.repository)
    refs = [line.partition("\t")[2] for line in listing.splitlines()]
    for ref in sorted(refs, key=len, reverse=True):
        name = ref.removeprefix("refs/heads/").removeprefix("refs/tags/")
        if f"{link.place}/".startswith(f"{name}/"):
            return link.repository, ref, link.place.removeprefix(name).strip("/")
    first, _, path = link.place.partition("/")
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", first):
        raise InputError(
            f"{without_credentials(link.repository)} has no branch or tag {one_line(first, 80)}. "
            "Check the link; a commit needs its full hash."
        )
    return link.repository, first, path


def _linked_folder(clone: Path, shown: str) -> Path:
    """The folder that a link leads to. A link to a file stands for its folder."""
    path = _setting(clone, "nightdesk.path")
    if not path:
        return clone
    target = (clone / path).resolve()
    if not (target.exists() and target.is_relative_to(clone.resolve())) or ".git" in Path(path).parts:
        raise InputError(f"{shown} leads to {one_line(path, 200)}, which is not in that revision. Check the link.")
    return target if target.is_dir() else target.parent


def _update_submodules(clone: Path, url: str) -> None:
    """Fetch the submodules that are on the repository's own host. It must not send us to any other."""
    pending, fetched = [(clone, url)], 0
    while pending:
        parent, parent_url = pending.pop(0)
        for path, commit, address in _submodules(parent):
            address = _absolute(address, parent_url)
            folder = parent / path
            is_safe = (
                is_git_url(address) and _host(address) == _host(url) and folder.resolve() == parent.resolve() / path
            )
            if not is_safe or fetched == _MAX_SUBMODULES:
                continue
            fetched += 1
            try:
                folder.mkdir(parents=True, exist_ok=True)
                _git(folder, "init", "-q", "--template=")
                _check_out_one_commit(folder, address, commit)
            except _GitFailed as failure:
                log.warning("Cannot fetch the submodule %s: %s", one_line(path), failure)
                shutil.rmtree(folder / ".git", ignore_errors=True)
            else:
                pending.append((folder, address))


def _submodules(folder: Path) -> list[tuple[str, str, str]]:
    """The path, commit and URL of each."""
    listing = ask_git(folder, "config", "--blob", "HEAD:.gitmodules", "-z", "--list") or ""
    settings = dict(entry.partition("\n")[::2] for entry in listing.split("\0"))
    found = []
    for key, path in settings.items():
        if key.endswith(".path") and path:
            entry = (ask_git(folder, "ls-tree", "HEAD", "--", path) or "").split()
            if entry[:2] == ["160000", "commit"]:
                found.append((path, entry[2], settings.get(key.removesuffix("path") + "url", "")))
    return found


def _absolute(address: str, parent_url: str) -> str:
    """A submodule's URL, which may be relative to its parent's or, on one machine, a plain path."""
    if address.startswith("/"):
        return f"file://{address}"
    if not address.startswith(("./", "../")):
        return address
    origin = re.match(r"\w+://[^/]*|[^:]*:", parent_url)
    assert origin, "the parent's is a git URL"
    return origin[0] + posixpath.normpath(f"{parent_url[origin.end() :]}/{address}")


def _host(url: str) -> str:
    """Empty for a file URL."""
    match = _HOST.match(url)
    return match[1].lower() if match and not url.lower().startswith("file:") else ""


def _is_shallow(clone: Path) -> bool:
    return (clone / ".git" / "shallow").exists()


def _setting(clone: Path, name: str) -> str:
    return (ask_git(clone, "config", "--local", name) or "").strip()


def _git(folder: Path, *arguments: str, url: str = "") -> str:
    """Run git where it may reach a remote. `url` is given so that its credentials are kept out of a failure."""
    try:
        result = run_git(folder, *arguments, seconds=_SECONDS, protocols=_PROTOCOLS)
    except FileNotFoundError:
        raise SetupError("git is not installed, and --repo needs it for a URL. Install it, or give a folder.") from None
    except subprocess.TimeoutExpired:
        raise _GitFailed(f"git took more than {_SECONDS // 60} minutes.") from None
    if result.returncode:
        raise _GitFailed(_cause(result.stderr.decode(errors="replace"), url))
    return result.stdout.decode(errors="replace")


def _cause(said: str, url: str) -> str:
    if match := _CREDENTIALS.match(url):
        for secret in filter(None, (match[2] or match[4] or "").split(":")):
            said = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", said)
    return one_line(said.strip().partition("\n")[0].removeprefix("fatal: "), 300).rstrip(".") + "."
