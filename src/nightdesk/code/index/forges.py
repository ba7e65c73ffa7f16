"""The addresses of sites that host repositories: reading a link copied from a browser, and writing a permalink."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

_REMOTE = re.compile(r"(?:\w+://)?(?:[^/@]*@)?(?P<host>[\w.-]+)(?::\d+)?[:/](?P<path>[\w./~-]+?)(?:\.git)?/?")
_BROWSER_LINK = re.compile(
    r"(?P<repository>(?:https?://[^/]+/[^/]+|file://)/.+?)"
    r"/(?:-/)?(?P<view>tree|blob|blame|commit|pull|merge_requests|src/(?:branch|tag|commit)|src)/(?P<rest>.+)"
)
_PULL_REQUESTS = {"pull": "refs/pull/{}/head", "merge_requests": "refs/merge-requests/{}/head"}


class UrlLayout(NamedTuple):
    file: str
    commit: str


_GITHUB = UrlLayout("/blob/{commit}/{path}#L{{start}}-L{{end}}", "/commit/{commit}")
_LAYOUTS = {
    "github.com": _GITHUB,
    "gitlab.com": UrlLayout("/-/blob/{commit}/{path}#L{{start}}-{{end}}", "/-/commit/{commit}"),
    "bitbucket.org": UrlLayout("/src/{commit}/{path}#lines-{{start}}:{{end}}", "/commits/{commit}"),
    "codeberg.org": UrlLayout("/src/commit/{commit}/{path}#L{{start}}-L{{end}}", "/commit/{commit}"),
}


class Forge(NamedTuple):
    """A repository's pages on a known site."""

    home: str
    layout: UrlLayout

    def file(self, commit: str, path: str) -> str:
        """A link that still holds `{start}` and `{end}`, for the lines."""
        link = self.home + self.layout.file.format(commit=commit, path=quote(path))
        is_rendered = path.lower().endswith((".md", ".rst")) and self.layout is _GITHUB  # and so has no line numbers
        return link.replace("#", "?plain=1#") if is_rendered else link

    def commit(self, commit: str) -> str:
        return self.home + self.layout.commit.format(commit=commit)


def forge_of(remote: str) -> Forge | None:
    """The site of a remote's URL, in any of git's spellings. Credentials are left behind."""
    match = _REMOTE.fullmatch(remote.strip())
    host = match["host"].lower() if match else ""
    return Forge(f"https://{host}/{match['path']}", _LAYOUTS[host]) if match and host in _LAYOUTS else None


class BrowserLink(NamedTuple):
    repository: str
    """The URL to clone."""
    place: str
    """A revision, and perhaps a path after it. A branch's name may hold slashes, so only the remote can part them."""


def parse_browser_link(url: str) -> BrowserLink | None:
    match = _BROWSER_LINK.fullmatch(re.split("[?#]", url)[0].rstrip("/"))
    if match is None or (match["view"] == "src" and "bitbucket" not in match["repository"]):
        return None
    place = unquote(match["rest"])
    if match["view"] in _PULL_REQUESTS:
        place = _PULL_REQUESTS[match["view"]].format(place.partition("/")[0])
    return BrowserLink(match["repository"], place)
