"""Writes docs/commands.md and docs/settings.md from the code. A test fails when they are out of date."""

import ast
import inspect
from itertools import pairwise
from pathlib import Path

import click
from pydantic import BaseModel

from nightdesk.cli.main import main
from nightdesk.secrets import KEY_VARIABLES
from nightdesk.settings.layers import variable_name
from nightdesk.settings.schema import Config, Price, ProviderSettings, UserConfig

DOCS = Path(__file__).parents[1] / "docs"
GENERATED = "<!-- Written by scripts/reference.py. Edit the code, and run that again. -->"
ON_EVERY_COMMAND = ("--json", "--debug", "--help")

COMMANDS = f"""\
# Commands

{GENERATED}

`nightdesk -C DIR ...` picks the project. The default is the enclosing git root, else the current folder.
Every command takes `--help`, `--json` (JSON alone on stdout) and `--debug` (tracebacks).
[Results](results.md) has the statuses, exit codes and JSON.
"""
SETTINGS = f"""\
# Settings

{GENERATED}

No file is needed. Flags beat variables, which beat `nightdesk.yaml`, which beats the `researcher` key of
`.openagents/project.json`. An unknown key is an error that suggests the right one.

## Keys

Keys come from the environment or the project's `.env`, and are never put in a flow parameter, block, log, error,
artifact or file: {", ".join(f"`{name}`" for name in KEY_VARIABLES)}, and each provider's `key_variable`.

## A project's settings

These go in `nightdesk.yaml`. Their variables are also read from the project's `.env`.

{{project}}

## Your own settings

These come only from the real environment, or from `config.yaml` in the home. So a cloned repository cannot redirect a
key or lift your ceiling. The home is `NIGHTDESK_HOME`, by default your platform's user data folder. It also holds the
ledger, the local server and caches.

{{user}}

### An entry under `providers`

{{provider}}

### An entry under `prices`

{{price}}
"""


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def commands_under(ctx):
    """A context for each command that can be run, in the order of `--help`."""
    for name in ctx.command.list_commands(ctx):
        command = ctx.command.get_command(ctx, name)
        inner = click.Context(command, info_name=name, parent=ctx)
        if isinstance(command, click.Group):
            yield from commands_under(inner)
        elif not command.hidden:
            yield inner


def describe_command(ctx):
    usage = " ".join([ctx.command_path, *ctx.command.collect_usage_pieces(ctx)])
    parts = [f"## {ctx.command_path.removeprefix('nightdesk ')}", f"`{usage}`"]
    for paragraph in inspect.cleandoc(ctx.command.help).split("\n\n"):
        is_verbatim = paragraph.startswith("\b\n")
        parts.append(f"```text\n{paragraph[2:]}\n```" if is_verbatim else paragraph)
    flags = []
    for option in ctx.command.get_params(ctx):
        is_own_flag = isinstance(option, click.Option) and not set(option.opts) & set(ON_EVERY_COMMAND)
        if is_own_flag and (record := option.get_help_record(ctx)):
            flags.append([f"`{record[0]}`", record[1]])
    if flags:
        parts.append(table(["Flag", "Meaning"], flags))
    return "\n\n".join(parts)


def field_docstrings(model):
    body = ast.parse(inspect.getsource(model)).body[0].body
    return {
        field.target.id: " ".join(below.value.value.split())
        for field, below in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def as_yaml(value):
    if isinstance(value, BaseModel):
        return "{" + ", ".join(f"{name}: {as_yaml(inner) or 'off'}" for name, inner in value) + "}"
    if isinstance(value, list | dict):
        return ", ".join(value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def describe_settings(model, *, with_variables):
    meanings, rows = field_docstrings(model), []
    for name, field in model.model_fields.items():
        value = None if field.is_required() else field.get_default(call_default_factory=True, validated_data={})
        default = "required" if field.is_required() else as_yaml(value) and f"`{as_yaml(value)}`"
        key = f"`{name}`"
        if with_variables and not isinstance(value, BaseModel | dict):
            key += f", `{variable_name(name)}`"
        rows.append([key, default, meanings[name]])
    return table(["Key and variable" if with_variables else "Key", "Default", "Meaning"], rows)


def pages():
    """The text of each generated page, by its path."""
    commands = map(describe_command, commands_under(click.Context(main, info_name="nightdesk")))
    settings = SETTINGS.format(
        project=describe_settings(Config, with_variables=True),
        user=describe_settings(UserConfig, with_variables=True),
        provider=describe_settings(ProviderSettings, with_variables=False),
        price=describe_settings(Price, with_variables=False),
    )
    return {DOCS / "commands.md": COMMANDS + "\n" + "\n\n".join(commands) + "\n", DOCS / "settings.md": settings}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
