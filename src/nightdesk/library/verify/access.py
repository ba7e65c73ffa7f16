"""What the re-readers share: the project, its repositories and one fetcher."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from nightdesk.code.index.clone import checkout, is_git_url
from nightdesk.code.index.repository import Repository
from nightdesk.errors import NightdeskError
from nightdesk.settings.project import Project

if TYPE_CHECKING:
    from nightdesk.net.fetch import Fetcher

NEEDS_ONLINE = "it needs --online"


class SourceAccess:
    def __init__(self, project: Project, *, online: bool = False) -> None:
        self.project, self.online = project, online
        self._repositories: dict[str, Repository | NightdeskError] = {}

    def repository(self, repo: str | None) -> Repository:
        """The repository at a path from the project or a URL; with neither, the project's own."""
        repo = repo or "."
        if repo not in self._repositories:
            try:
                self.adopt(repo, self._folder_of(repo))
            except NightdeskError as error:  # kept, or each quote would wait for a remote that is down
                self._repositories[repo] = error
        found = self._repositories[repo]
        if isinstance(found, NightdeskError):
            raise found
        return found

    def adopt(self, repo: str, folder: Path) -> None:
        """Use a folder that already holds the repository."""
        self._repositories[repo] = Repository(folder, self.project.home)

    @cached_property
    def fetcher(self) -> "Fetcher":
        from nightdesk.net.fetch import Fetcher  # slow to import, and checking code does not need it

        return Fetcher(self.project.user)

    def _folder_of(self, repo: str) -> Path:
        if is_git_url(repo):
            if not self.online:  # an old clone would only say that nothing has changed
                raise NightdeskError(NEEDS_ONLINE)
            return checkout(repo, self.project.home, or_earlier=False)
        folder = (self.project.root / repo).resolve()
        if not folder.is_dir():
            raise NightdeskError(f"the repository {repo} is not here")
        return folder
