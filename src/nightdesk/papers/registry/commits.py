"""Commits our own files, and nothing that the user has staged."""

import logging
from collections.abc import Sequence
from pathlib import Path

from nightdesk.settings.project import Project
from nightdesk.storage.files import locked
from nightdesk.text import one_line

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 120


def commit_files(project: Project, paths: Sequence[Path], message: str) -> str | None:
    """The commit that holds `paths`, or None, with a warning, if there can be none. Safe to repeat.

    It uses git's own commands, since GitPython's index reader cannot read index version 4.
    """
    try:
        import git
    except ImportError:  # what GitPython raises where there is no git
        log.warning("Nothing is committed, because git is not installed.")
        return None
    try:
        with git.Repo(project.root, search_parent_directories=True) as repo, locked(project, project.root / ".git"):
            names = [str(path) for path in paths if path.exists()]
            ignored = repo.ignored(*names)
            if not (names := [f":(literal){name}" for name in names if name not in ignored]):
                log.warning("Nothing is committed, because git ignores %s.", project.relative(paths[0]))
                return None
            if repo.git.status("--porcelain", "--untracked-files=all", "--", *names):
                untracked = repo.git.ls_files("--others", "-z", "--", *names).split("\0")[:-1]
                repo.git.add("--intent-to-add", "--", *names)
                try:
                    repo.git.commit("--only", "-m", message, "--", *names, kill_after_timeout=_TIMEOUT_SECONDS)
                except git.GitCommandError:
                    repo.git.update_index("--force-remove", "--", *untracked)
                    raise
            return str(repo.git.log("-1", "--format=%H", "--", names[0]))
    except git.InvalidGitRepositoryError:
        log.warning("Nothing is committed, because %s is not in a git repository.", project.root)
    except git.GitCommandError as error:
        log.warning(
            "The summary is written but not committed. git said: %s",
            one_line(error.stderr or error.stdout, 400).removeprefix("stderr: "),
        )
    return None
