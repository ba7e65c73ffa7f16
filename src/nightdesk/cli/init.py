"""`nightdesk init`."""

import click

from nightdesk.cli.output import columns, common_options, current_project, show
from nightdesk.server.starter import start_project


@click.command()
@click.option("--claude", is_flag=True, help="Also add the /research and /queue commands to Claude Code.")
@common_options
def init(claude: bool) -> None:
    """Give the project its queue, nightdesk.yaml and prefect.yaml. No file is ever overwritten."""
    project = current_project()
    files = {project.relative(path): created for path, created in start_project(project, claude=claude).items()}
    data = {
        "created": [path for path, created in files.items() if created],
        "kept": [path for path, created in files.items() if not created],
    }
    listing = columns([("Created" if created else "Kept", path) for path, created in files.items()])
    next_steps = [
        ('  nightdesk queue add "A question"', "Leave a question for the night."),
        ("  nightdesk up", "Start the UI, the worker and the schedules."),
        ("  nightdesk doctor", "Check keys and settings."),
    ]
    show(data, f"{listing}\n\nNext:\n{columns(next_steps)}")
