"""Describes the installed nightdesk's interface as plain data, so that a release's can be compared with today's."""

import asyncio
import inspect
import os
import re
import sys
from pkgutil import resolve_name

import click
from mcp import Client, StdioServerParameters

FLOWS = [
    "nightdesk.flows.code:research_code",
    "nightdesk.flows.web:research_web",
    "nightdesk.flows.queue:run_queue",
    "nightdesk.flows.papers:research_paper",
    "nightdesk.flows.papers:papers_auto",
    "nightdesk.flows.ask:ask_papers",
    "nightdesk.flows.discover:discover_papers",
    "nightdesk.flows.refresh:refresh_reports",
    "nightdesk.flows.digest:morning_digest",
]


def describe_commands(command, name="nightdesk"):
    """The arguments and flags of `command` and of all its subcommands, by full name."""
    arguments, flags = [], {}
    for parameter in command.params:
        if isinstance(parameter, click.Argument):
            arguments.append({"required": parameter.required, "many": parameter.nargs == -1})
        else:
            for flag in [*parameter.opts, *parameter.secondary_opts]:
                flags[flag] = _describe_flag(parameter)
    described = {name: {"arguments": arguments, "flags": flags}}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            described |= describe_commands(command.get_command(context, child), f"{name} {child}")
    return described


def _describe_flag(option):
    described = {"takes_value": not option.is_flag, "required": option.required}
    if option.multiple:
        described["repeats"] = True
    if isinstance(option.type, click.Choice):
        described["choices"] = list(option.type.choices)
    if not option.is_flag and isinstance(option.default, str | int | float):
        described["default"] = option.default
    return described


def describe_flow(name):
    flow = resolve_name(name)
    parameters = []
    for parameter in inspect.signature(flow.fn).parameters.values():
        described = {"name": parameter.name, "positional": parameter.kind is parameter.POSITIONAL_OR_KEYWORD}
        if parameter.default is not parameter.empty:
            described["default"] = parameter.default
        described["choices"] = _choices(flow.parameters.properties[parameter.name])
        parameters.append(described)
    return {"name": flow.name, "is_async": flow.isasync, "parameters": parameters}


def _choices(schema):
    return [choice for variant in schema.get("anyOf", [schema]) for choice in variant.get("enum", [])]


def describe_tools(root):
    """The MCP server's tools, each with its parameters and whether they are required."""
    arguments = ["-m", "nightdesk", "-C", str(root), "mcp"]

    async def list_tools():
        server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(server) as client:
            return (await client.list_tools()).tools

    described = {}
    for tool in asyncio.run(list_tools()):
        required = tool.input_schema.get("required", [])
        described[tool.name] = {name: name in required for name in tool.input_schema["properties"]}
    return described


def key_paths(value, prefix=""):
    """Every key in JSON data, written like `items[].status`. A date is data, and no key to rely on."""
    paths = set()
    if isinstance(value, list):
        for item in value:
            paths |= key_paths(item, f"{prefix}[]")
    if isinstance(value, dict):
        for key, item in value.items():
            if not re.fullmatch(r"\d{4}-\d\d-\d\d", key):
                path = f"{prefix}.{key}".removeprefix(".")
                paths |= {path} | key_paths(item, path)
    return paths


def missing(released, today, path=""):
    """What `released` has and `today` lacks. More keys and more list items are welcome."""
    if isinstance(released, dict) and isinstance(today, dict):
        lost = []
        for key, value in released.items():
            lost += missing(value, today[key], f"{path}/{key}") if key in today else [f"{path}/{key} is gone"]
        return lost
    if isinstance(released, list) and isinstance(today, list):
        return [f"{path} has lost {item!r}" for item in released if item not in today]
    return [] if released == today else [f"{path} was {released!r} and is {today!r}"]
