"""The files that `nightdesk init` gives a project."""

from importlib.resources import files
from pathlib import Path

from nightdesk.queuefile.file import ensure_queue
from nightdesk.server.catalog import prefect_yaml
from nightdesk.settings.project import Project
from nightdesk.storage.files import create_file

SLASH_COMMANDS = {
    ".claude/commands/research.md": "slash_research.md",
    ".claude/commands/research/queue.md": "slash_queue.md",
}


def start_project(project: Project, *, claude: bool = False) -> dict[Path, bool]:
    """Each file, and whether it had to be created."""
    contents = {"nightdesk.yaml": _packaged("starter.yaml"), _prefect_file(project.root): prefect_yaml()}
    if claude:
        project.state_dir()  # the commands pass the question through a file there, which git must ignore
        contents |= {path: _packaged(source) for path, source in SLASH_COMMANDS.items()}
    created = {project.queue_path: ensure_queue(project)}
    return created | {project.root / name: create_file(project.root / name, text) for name, text in contents.items()}


def _prefect_file(root: Path) -> str:
    """A project that deploys flows of its own keeps its prefect.yaml, and gets ours beside it."""
    theirs = root / "prefect.yaml"
    if theirs.is_file() and b"nightdesk.deployments" not in theirs.read_bytes():
        return "prefect.nightdesk.yaml"
    return "prefect.yaml"


def _packaged(name: str) -> str:
    return (files("nightdesk.server") / name).read_text(encoding="utf-8")
