"""The `nightdesk` command. A subcommand's module is imported only when it is run, to keep start-up quick."""

import atexit
import gc
import io
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nightdesk.cli.output import DEBUG, DIRECTORY, common_options, explain, show_log

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# name: (module in nightdesk.cli, attribute, summary)
COMMANDS = {
    "code": ("code", "code", "Research a codebase."),
    "locate": ("locate", "locate", "Rank code passages for a question, with no model."),
    "web": ("web", "web", "Research the web, or only the given sources."),
    "queue": ("queue", "queue", "Add to, run and inspect the queue of questions."),
    "papers": ("papers", "papers", "Find, summarise and use papers."),
    "follow-up": ("follow_up", "follow_up", "Ask more, starting from a report."),
    "track": ("track", "track", "Keep standing questions, and hear when an answer changes."),
    "open": ("open", "open_room", "Open the reading room in the browser."),
    "export": ("export", "export", "Write a report, or all of them, as HTML to share."),
    "verify": ("verify", "verify", "Re-check reports against their sources."),
    "refresh": ("refresh", "refresh", "Mend what went stale in a report."),
    "reports": ("reports", "reports", "List the reports."),
    "find": ("find", "find", "Search reports, summaries and papers."),
    "digest": ("digest", "digest", "Summarise the night."),
    "budget": ("budget", "budget", "Show spend by day and run."),
    "init": ("init", "init", "Give a project its queue, config and prefect.yaml."),
    "doctor": ("doctor", "doctor", "Diagnose the set-up."),
    "up": ("serve", "up", "Run the server, worker and schedules."),
    "down": ("serve", "down", "Stop them."),
    "env": ("serve", "env", "Print exports for the prefect CLI."),
    "mcp": ("mcp", "mcp", "Serve nightdesk to a coding agent over MCP."),
    "completion": ("completion", "completion", "Print the script for a shell's Tab completion."),
}


class Nightdesk(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, attribute, _ = COMMANDS[cmd_name]
        command: click.Command = getattr(import_module(f"nightdesk.cli.{module}"), attribute)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, _, summary) in COMMANDS.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """Complete from the table. Click would import every command to ask for its summary."""
        from click.shell_completion import CompletionItem

        names = [name for name in COMMANDS if name.startswith(incomplete)]
        commands = [CompletionItem(name, help=COMMANDS[name][2]) for name in names]
        return [*commands, *click.Command.shell_complete(self, ctx, incomplete)]

    def invoke(self, ctx: click.Context) -> Any:
        # Imports and a large registry make many objects that live to the end. Sweeping them only costs time.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
        try:
            with show_log(ctx):
                return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except (KeyboardInterrupt, click.Abort):
            click.echo("Interrupted. The same command goes on from here.", err=True)
            ctx.exit(130)
        except Exception as error:
            if ctx.meta.get(DEBUG):
                raise
            ctx.exit(explain(error))


@click.group(cls=Nightdesk, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option(
    "-C",
    "directory",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The project. Default: the enclosing git root, else the current directory.",
)
@common_options
@click.version_option(package_name="nightdesk")
@click.pass_context
def main(ctx: click.Context, directory: Path | None) -> None:
    """An unattended research desk: checked reports on code, the web and papers, under a daily budget."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a pipe on Windows is not UTF-8
    ctx.meta[DIRECTORY] = directory
