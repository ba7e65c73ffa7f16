"""`nightdesk papers`, and those of its commands that need neither Prefect nor the network."""

from collections import Counter
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from nightdesk.cli.output import Command, columns, common_options, current_project, given_path, show, wants_json
from nightdesk.errors import InputError
from nightdesk.papers.registry.file import PRIORITIES, STATUSES, read_registry, registry_path
from nightdesk.papers.registry.filters import RecordFilter
from nightdesk.settings.schema import Priority
from nightdesk.storage.outputs import write_output
from nightdesk.text import count, one_line

if TYPE_CHECKING:
    from nightdesk.papers.registry.intake import ImportResult

PRIORITY = click.Choice(PRIORITIES, case_sensitive=False)
_NEW_SHOWN = 20
_FORMATS = {".bib": "bibtex", ".ris": "ris", ".csv": "csv"}

# name: (module in nightdesk.cli, summary)
_SLOW_TO_IMPORT = {
    "search": ("papers_run", "Find one paper and summarise it."),
    "url": ("papers_run", "Summarise the paper at a URL, arXiv id, DOI or file."),
    "auto": ("papers_run", "Summarise the pending papers, most urgent first."),
    "ask": ("papers_ask", "Answer a question from the papers held."),
    "review": ("papers_review", "Compare many papers in a table, with a synthesis."),
    "related": ("papers_find", "List what a paper cites, and what cites it."),
    "discover": ("papers_find", "Pick new arXiv papers for this project."),
}


class Papers(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_SLOW_TO_IMPORT, *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _SLOW_TO_IMPORT:
            return self.commands.get(cmd_name)
        command: click.Command = getattr(import_module(f"nightdesk.cli.{_SLOW_TO_IMPORT[cmd_name][0]}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        summaries = {name: summary for name, (_, summary) in _SLOW_TO_IMPORT.items()}
        summaries |= {name: command.get_short_help_str(80) for name, command in self.commands.items()}
        with formatter.section("Commands"):
            formatter.write_dl(list(summaries.items()))


@click.group(cls=Papers)
@common_options
def papers() -> None:
    """Find, summarise and use papers."""


@papers.command("from-reflection")
@click.argument("file")
@click.option(
    "--priority", type=PRIORITY, help="For every new paper. Default: what the file says, else LOW for a list."
)
@click.option("--dry-run", is_flag=True, help="Say what is new, and register nothing.")
@common_options
def from_reflection(file: str, priority: Priority | None, dry_run: bool) -> None:
    """Register the papers that a document or list asks for.

    FILE is Markdown (Obsidian's too), BibTeX, RIS, CSV, an export of PubMed, Web of Science, Scopus or EndNote, or
    text with titles, links or ids. No network is used.
    """
    from nightdesk.papers.registry.intake import import_file

    project = current_project()
    intake = import_file(project, given_path(file), priority, dry_run=dry_run)
    counts = {"new": len(intake.new), "known": len(intake.known), "duplicates": intake.merged}
    data = {
        "found": len(intake.new) + len(intake.known),
        **counts,
        "papers": [record.stored() for record in intake.new],
        "warnings": [{"line": line, "message": message} for line, message in intake.warnings],
    }
    unattended = project.config.auto_process_priorities
    show(data, _describe_intake(intake, [each for each in PRIORITIES if each not in unattended], dry_run))


def _describe_intake(intake: "ImportResult", left_alone: list[Priority], dry_run: bool) -> str:
    if not (found := len(intake.new) + len(intake.known)):
        return (
            "Found 0 papers. It has no table with Paper and URL or Priority columns, "
            "no list under a heading such as “Papers to read”, and no link to a paper."
        )
    merged = f" Merged {count(intake.merged, 'duplicate')} within the file." if intake.merged else ""
    lines = [f"Found {count(found, 'paper')}: {len(intake.new):,} new, {len(intake.known):,} already known.{merged}"]
    lines += [f"  {record.priority:<6}  {one_line(record.title, 100)}" for record in intake.new[:_NEW_SHOWN]]
    if len(intake.new) > _NEW_SHOWN:
        lines.append(f"  and {len(intake.new) - _NEW_SHOWN:,} more")
    lines += [f"Took the new link for {one_line(record.title, 100)}." for record in intake.linked]
    if dry_run:
        lines.append("This was a dry run: nothing is registered.")
    elif unspent := [each for each in left_alone if any(record.priority == each for record in intake.new)]:
        lines.append(
            f"`papers auto` leaves {' and '.join(unspent)} papers alone, unless given --priority {unspent[0]}."
        )
    return "\n".join(lines)


@papers.command()
@common_options
def status() -> None:
    """Count the papers by status."""
    registry = read_registry(current_project())
    statuses = Counter(record.status for record in registry.records)
    pending = Counter(record.priority for record in registry.records if record.status == "pending")
    by_priority = ", ".join(f"{pending[each]} {each}" for each in PRIORITIES if pending[each])
    rows = [
        (f"  {each}", statuses[each], f"({by_priority})" if each == "pending" and pending else "") for each in STATUSES
    ]
    data = {
        "total": len(registry.records),
        **{str(each): statuses[each] for each in STATUSES},
        "warnings": [{"line": line, "message": message} for line, message in registry.problems],
    }
    show(data, f"{count(len(registry.records), 'paper')}\n{columns(rows)}")


def filter_options(command: Command) -> Command:
    """Passes `statuses`, `priorities` and `source`, as a RecordFilter takes them."""
    options = [
        click.option(
            "--status",
            "statuses",
            type=click.Choice(STATUSES, case_sensitive=False),
            multiple=True,
            help="Only these. May be repeated.",
        ),
        click.option("--priority", "priorities", type=PRIORITY, multiple=True, help="Only these. May be repeated."),
        click.option("--source", metavar="DOCUMENT", default="", help="Only those asked for in this document."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@papers.command("list")
@click.argument("words", nargs=-1)
@filter_options
@common_options
def list_papers(words: tuple[str, ...], **filters: Any) -> None:
    """Show the records, or those that mention all WORDS."""
    registry = read_registry(current_project())
    records = RecordFilter(words=" ".join(words), **filters).apply(registry.records)
    if wants_json():
        return show([registry.as_written(record) for record in records], "")
    rows = [
        (
            record.status,
            record.priority,
            record.year or "",
            one_line(record.title, 70),
            one_line(record.error or record.summary_path or record.id, 200),
        )
        for record in records
    ]
    empty = (
        "No paper matches."
        if registry.records
        else "No papers yet. Add some with `papers from-reflection FILE` or `papers url`."
    )
    return show(
        None, columns([("Status", "Priority", "Year", "Title", "Summary, error or id"), *rows]) if rows else empty
    )


@papers.command()
@click.option(
    "--format",
    "kind",
    type=click.Choice(list(_FORMATS.values()), case_sensitive=False),
    help="Default: by the file's ending, else bibtex.",
)
@click.option("-o", "--output", metavar="FILE", help="Write it here. A file that you wrote or edited is not replaced.")
@click.option("--force", is_flag=True, help="Replace the file even if it was edited. The old one is kept.")
@click.argument("words", nargs=-1)
@filter_options
@common_options
def export(kind: str | None, output: str | None, force: bool, words: tuple[str, ...], **filters: Any) -> None:
    """Write the records as BibTeX, RIS or CSV."""
    from nightdesk.papers.registry.export import FORMATS

    project, path = current_project(), output and given_path(output)
    kind = kind or _FORMATS.get(path.suffix.lower() if path else "", "bibtex")
    records = RecordFilter(words=" ".join(words), **filters).apply(read_registry(project).records)
    text = FORMATS[kind](records)
    if not path:
        return show({"format": kind, "count": len(records), "text": text}, text.removesuffix("\n"))
    if path == registry_path(project).resolve() or path.is_dir():
        raise InputError(f"{output} is a folder or the registry itself. Name another file.")
    write_output(project, path, text.encode("utf-8-sig" if kind == "csv" else "utf-8"), force=force)  # a BOM for Excel
    return show(
        {"format": kind, "count": len(records), "path": project.relative(path)},
        f"Wrote {count(len(records), 'paper')} to {project.relative(path)}.",
    )
