"""Shallow clones, under the home, of repositories that are given by URL."""

import logging
import re
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from nightdesk.code.index.git import run_git
from nightdesk.errors import InputError, NightdeskError, SetupError
from nightdesk.text import digest, one_line, slug

log = logging.getLogger(__name__)

_PROTOCOLS = "https:http:ssh:git:file"
_URL = re.compile(r"(?:https?|ssh|git|file)://[^\s-]|\w[\w.-]*@\w[\w.-]*:[^\s:]", re.IGNORECASE)
_CREDENTIALS = re.compile(r"^(https?://)([^/]*)@|^(\w+://[^/:@]*):([^/]*)(?=@)", re.IGNORECASE)
_SECONDS = 900


def is_git_url(repo: str) -> bool:
    """Whether it is an https, http, ssh, git or file URL, or `user@host:path`."""
    return _URL.match(repo.removeprefix("git+")) is not None


def without_credentials(url: str) -> str:
    """The URL as it may be shown or stored."""
    return _CREDENTIALS.sub(lambda match: match[1] or match[3], url.removeprefix("git+"))


def checkout(repo: str, home: Path, *, or_earlier: bool = True) -> Path:
    """Clone or update a repository, and return its folder. With `or_earlier`, a failed update is only a warning."""
    shown = without_credentials(repo)
    if not is_git_url(repo):
        raise InputError(f"{shown} is not a git URL. Use https://, ssh://, git://, file:// or user@host:path.")
    name = shown.rstrip("/").removesuffix(".git")
    folder = home / "repos" / digest(name, length=12) / slug(re.split("[/:]", name)[-1], 60)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / ".lock"):
        cloned = (folder / ".git" / "index").exists()
        log.info("%s %s", "Updating" if cloned else "Cloning", shown)
        if not cloned:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        if failure := _fetch(repo.removeprefix("git+"), folder):
            if not (cloned and or_earlier):
                raise NightdeskError(f"Cannot clone {shown}: {failure} Check the URL, and that git needs no prompt.")
            log.warning("Cannot update %s: %s The earlier clone is used.", shown, failure)
    return folder


def _fetch(url: str, folder: Path) -> str | None:
    """Fetch the newest commit, or return why that failed. No remote is recorded, so no credential reaches the disk."""
    fetch = ("fetch", "-q", "--depth=1", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
    steps = (
        ("init", "-q", "--template="),
        (*fetch, "--", url, "+HEAD:refs/remotes/origin/HEAD"),
        ("checkout", "-q", "--force", "--detach", "--no-recurse-submodules", "refs/remotes/origin/HEAD"),
    )
    for step in steps:
        try:
            result = run_git(folder, *step, seconds=_SECONDS, protocols=_PROTOCOLS)
        except FileNotFoundError:
            raise SetupError(
                "git is not installed, and --repo needs it for a URL. Install it, or give a folder."
            ) from None
        except subprocess.TimeoutExpired:
            return f"git took more than {_SECONDS // 60} minutes."
        if result.returncode:
            return _cause(result.stderr.decode(errors="replace"), url)
    return None


def _cause(said: str, url: str) -> str:
    if match := _CREDENTIALS.match(url):
        for secret in filter(None, (match[2] or match[4] or "").split(":")):
            said = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", said)
    return one_line(said.strip().partition("\n")[0].removeprefix("fatal: "), 300).rstrip(".") + "."
